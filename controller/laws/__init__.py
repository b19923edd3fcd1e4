"""The control laws, as twins of those in firmware/laws/."""
