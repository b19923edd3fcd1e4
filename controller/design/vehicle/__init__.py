"""How the laws of a vehicle are designed: by trials of their C in the closed loop."""
