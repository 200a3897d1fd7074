"""Errors, limits, threads, progress and whole files. It knows nothing of proteins."""
