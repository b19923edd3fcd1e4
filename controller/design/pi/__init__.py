"""The design of `pi`: its feedforward table and its gains."""
