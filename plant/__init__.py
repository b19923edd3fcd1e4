"""The machine: parameters, equations, integrators, trim and scenarios."""
