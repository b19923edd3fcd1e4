"""Surrogate models as C: tables, or the models' own inference."""
