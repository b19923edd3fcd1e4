"""C that stands alone under a name of the user's, with which every file, symbol and macro starts."""

import re

from ..plant.compiler import Sources
from ..plant.errors import SwashplateError
from .c_text import prefixed

STAND_IN = "sp_0"  # for the name while prefixing, which would otherwise rewrite a name that starts with sp_
_HIDDEN_HEADERS = (
    "features",
    "float",
    "limits",
    "math",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "unistd",
)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", name):
        raise SwashplateError(
            f"'{name}' cannot name C code. Use a letter, then up to 47 letters, digits or underscores."
        )
    if name.lower() in _HIDDEN_HEADERS:
        raise SwashplateError(f"{name}.h would hide the C library's header. Choose another name.")


def standalone(files: Sources, name: str) -> dict[str, str]:
    """From files that were generated under the name `STAND_IN`."""

    def named(text: str) -> str:
        return re.sub(rf"\b((?i:{name}))_0(?=_|\.[ch])", r"\1", text)

    return {named(file): named(text) for file, text in prefixed(files, name).items()}
