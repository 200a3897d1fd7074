"""Evidence, its features, and their weights."""
