"""Default settings. They stand apart so that ``--help`` can show them without loading NumPy."""

KERNEL = "alignment()"
C = 10.0
MIN_CONFIDENCE = 0.9
UNKNOWN_PRIOR = 0.3
"""The share of queries expected to be in no family, for a model that covers much of a genome."""
FOLDS = 5
EXPORT_SETTINGS = "settings.json"
"""The file that tells a folder from ``export`` from any other folder of sequences."""
MAX_TOP = 16
"""The families that are weighed for each query."""
