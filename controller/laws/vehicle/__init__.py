"""The laws of a vehicle. Their twins are in firmware/laws/vehicle/."""
