"""How well a vehicle drives: standard tasks, their figures, and the best that the machine could do at each."""

from .best import bounds
from .figures import FIGURES, Figure, ScorecardRequirements, Scores, required
from .measuring import measure
from .tasks import PREFIX, TASKS, task

__all__ = [
    "FIGURES",
    "PREFIX",
    "TASKS",
    "Figure",
    "ScorecardRequirements",
    "Scores",
    "bounds",
    "measure",
    "required",
    "task",
]
