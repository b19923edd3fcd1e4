"""Efficiency maps and leakage sensors, fitted to bench data."""
