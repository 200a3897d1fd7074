"""Speed, memory and robustness, each beside its peer. Accuracy is in workflows/benchmark."""
