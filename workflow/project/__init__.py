"""A project: its file, its checks and the presets."""
