"""Classifying, scanning and explaining with a model."""
