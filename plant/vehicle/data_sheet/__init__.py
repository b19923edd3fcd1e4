"""A real machine, in the terms of its data sheets. The bounds catch a value typed in the wrong unit.

What the plant's equations use of it must also work with CasADi symbols for the numbers.
"""

from .body import GRAVITY, Body
from .engine import Engine
from .sheet import DataSheet
from .swash import WARM_C

__all__ = ["GRAVITY", "WARM_C", "Body", "DataSheet", "Engine"]
