"""Gram matrix and labels to coefficients."""
