"""What a campaign judges."""

from collections.abc import Sequence
from dataclasses import dataclass

from swashplate.codegen.controllers.library import Library
from swashplate.workflow.project.project import Project


@dataclass(frozen=True)
class Subject:
    """This C, on this project's machine."""

    project: Project
    library: Library
    replay_options: Sequence[str]  # what `sil` needs, beside the project, to run the same C
