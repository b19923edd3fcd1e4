"""Saying in one line why a design is made again."""

import json

from swashplate.workflow.store.entries import Inputs

_MOST_NAMED = 3  # One key of the data sheet changes many derived ones, which come after it.


def what_changed(before: Inputs, now: Inputs) -> str:
    if not before:
        return "the last was made by an earlier Swashplate"
    changes = [_change(key, before, now) for key in now | before if before.get(key) != now.get(key)]
    if not changes:
        return "its files are missing or damaged"
    unnamed = len(changes) - _MOST_NAMED
    return "; ".join(changes[:_MOST_NAMED]) + (f"; and {unnamed} more" if unnamed > 0 else "")


def _change(key: str, before: Inputs, now: Inputs) -> str:
    if " " in key:  # not a key of the project file, and its value is a digest
        return f"{key} changed"
    old, new = (json.dumps(inputs[key]) if key in inputs else "unset" for inputs in (before, now))
    return f"{key} went from {old} to {new}"
