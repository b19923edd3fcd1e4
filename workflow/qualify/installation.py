"""What must be the same on every computer of a cluster, for it to give the results that this one would."""

import sys
from importlib.metadata import version

from swashplate.workflow.store.keys import code_version

# Those that decide results, and those that carry the jobs.
_PACKAGES = ("swashplate", "casadi", "numpy", "osqp", "scipy", "ziglang", "distributed", "pydantic")


def installation() -> dict[str, str]:
    """The code's digest comes last: it changes with the libraries too, whose versions tell a user more."""
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        **{package: version(package) for package in _PACKAGES},
        "Swashplate's code": code_version(),
    }


def difference(theirs: dict[str, str] | Exception) -> str | None:
    """What is wrong with another computer, given what `installation` returned or raised there."""
    if isinstance(theirs, Exception):
        return f"cannot run this Swashplate ({theirs})"
    for name, ours in installation().items():
        if theirs.get(name) != ours:
            return f"has {name} {theirs.get(name)}, and this computer has {ours}"
    return None
