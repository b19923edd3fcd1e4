"""Errors that users can act on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SwashplateError(Exception):
    """Its message names the place, the cause and the way out, and is shown without a traceback."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Begin any error's message with the place that it is about."""
    try:
        yield
    except SwashplateError as error:
        raise SwashplateError(f"{place}: {error}") from None


def missing_extra(what: str, package: str, extra: str) -> SwashplateError:
    return SwashplateError(f'{what} needs {package}. In Swashplate\'s folder, run: pip install ".[{extra}]"')


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all."""
    names = list(known)
    by_lower_case = {name.lower(): name for name in names}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[close[0]]}?" if close else f"Choose from: {', '.join(names)}."
