"""Commands that are shown for the user to paste."""

import re
import shlex
from pathlib import PurePath

_PLAIN = re.compile(r"[\w./:+-]+")
_TEXT_IN_DOUBLE_QUOTES = re.compile(r"[\w./:+ ,=@#~&;'()\[\]-]*")


def command_line(*words: str | PurePath) -> str:
    """For sh, PowerShell and cmd alike. A word with a sign such as $ or % is quoted for the first two only."""
    return " ".join(_quoted(word.as_posix() if isinstance(word, PurePath) else word) for word in words)


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    return f'"{word}"' if _TEXT_IN_DOUBLE_QUOTES.fullmatch(word) else shlex.quote(word)
