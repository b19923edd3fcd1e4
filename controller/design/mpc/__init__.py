"""The design of `mpc`: its bank of linear models."""
