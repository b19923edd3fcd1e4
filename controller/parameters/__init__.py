"""All that surrounds a control law. Each module has a counterpart in firmware/drive/."""
