"""What a campaign judges, and what has been worked out about it before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from swashplate.codegen.controllers.library import Library
from swashplate.common.files import digest
from swashplate.workflow.memo import Key
from swashplate.workflow.project import Project
from swashplate.workflow.results_folder import ResultsFolder
from swashplate.workflow.versions import judge_version

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Subject:
    """This C, on this project's machine."""

    project: Project
    library: Library
    replay_options: Sequence[str]  # what `sil` needs, beside the project, to run the same C
    folder: ResultsFolder | None = None  # in which results are kept for the next time

    def key(self, *parts: str, runs: Sequence[str] = ()) -> Key:
        """Of a result that depends on these runs. Another scenario in the project leaves it as it is."""
        tables = self.project.tables
        return [self._identity, *parts, *(tables[run].fingerprint() if run in tables else run for run in runs)]

    def kept(self, name: str, kind: type[_Result], key: Key, work: Callable[[], _Result]) -> _Result:
        return self.folder.memo(name, kind).get(key, work) if self.folder else work()

    @cached_property
    def _identity(self) -> str:
        """The stress runs repeat `deterministic`, which the project may replace."""
        settings = self.project.settings
        return digest(
            judge_version(),
            *self.library.files.values(),
            settings.model_dump_json(exclude={"scenarios", "campaign"}),
            str(settings.campaign.seed),
            self.project.tables["deterministic"].fingerprint(),
        )
