"""Sequences to blocks of a Gram matrix."""
