"""The jobs on a machine's logs and bench tables: compare, identify and calibrate."""
