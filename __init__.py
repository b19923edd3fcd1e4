"""Swashplate: from a hydrostatic transmission's plant model to tested controller firmware. See docs/guide."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .common.errors import SwashplateError
    from .workflow.api import Chain, Run

__all__ = ["Chain", "Run", "SwashplateError"]


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .workflow import api

    return getattr(api, name)
