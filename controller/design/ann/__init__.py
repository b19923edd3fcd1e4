"""The training of `ann` and `ann-paper`."""
