"""The alphabet, FASTA, label tables and SCOP."""
