"""The checks of docs/design/evidence.md."""
