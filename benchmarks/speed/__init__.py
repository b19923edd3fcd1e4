"""Exact instruction counts on an emulated Cortex-A8, for Swashplate and its peers. docs/results.md has the method."""
