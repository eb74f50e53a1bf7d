"""The built-in readers of findings, which need no language model."""
