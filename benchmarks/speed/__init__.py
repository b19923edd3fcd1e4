"""Exact instruction counts on an emulated Cortex-A8, for Swashplate and its peers. docs/speed.md has the method."""
