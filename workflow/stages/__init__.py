"""The stages from a project to its C, its firmware and its study."""
