"""The one closed loop, and the record of a run."""
