"""Notes on what was read or assumed, for code that has no result to carry them in."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

# Unless a caller sets up logging, Python prints these bare on standard error.
NOTES = logging.getLogger("swashplate")


def note(place: object, text: str) -> None:
    NOTES.warning("%s: %s", place, text)


@contextmanager
def muted() -> Iterator[None]:
    before, NOTES.disabled = NOTES.disabled, True
    try:
        yield
    finally:
        NOTES.disabled = before
