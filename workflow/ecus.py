"""A project's ECU: written into a folder that may hold the user's files, or put on a board."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from swashplate.codegen.c_text import inside
from swashplate.codegen.controllers.library import Library
from swashplate.codegen.ecu import files
from swashplate.codegen.ecu.node import Node, describe_node, known_messages
from swashplate.common.errors import SwashplateError, naming
from swashplate.common.files import read_text, remove, write_atomically
from swashplate.common.notes import note
from swashplate.common.ownership import Mark, check_replaceable
from swashplate.pil.flashing import SshBoard
from swashplate.pil.processors import M4F
from swashplate.plant.vehicle.vehicle import Vehicle

from .progress import Progress
from .project.project import Project
from .release.verdicts import BuildVerdict
from .results import Json
from .store.checksums import SHA256SUM_LINE, has_checksum, sha256sum_text

_LIST = "written.sha256"  # as sha256sum writes it. By this, a file that the user has edited is never replaced.
_IS_A_LIST = Mark(rb"\A[0-9a-f]{64}  README.md\n")
_SHEET = "README.md"
_ONLY_WHAT_IS_CALLED = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")


class Ecus:
    """The constructor checks the machine and `[can]`, so that a mistake shows before any training."""

    def __init__(self, project: Project, project_folder: Path, progress: Progress) -> None:
        if not isinstance(machine := project.machine, Vehicle):
            raise SwashplateError(f"{project.source}: the paper's rig has no drive function, and so no ECU.")
        self._source, self._machine, self._settings = project.source, machine, project.settings.can
        self._progress, notes = progress, list[str]()
        with naming(project.source):
            self._known = known_messages(self._settings, project_folder, notes)
        for text in notes:
            note(project.source, text)

    def node(self, library: Library, controller: str) -> Node:
        if not library.interface.tuning:
            raise SwashplateError("This release has no drive function, and so no ECU. Make a new one.")
        with naming(self._source):
            return describe_node(library, controller, self._machine, self._settings, self._known)

    def write(self, node: Node, verdict: BuildVerdict, allow_failing: bool, folder: Path) -> Json:
        results = self._admitted(node, verdict, allow_failing)
        with self._progress.job("Compiling the ECU"):
            program = files.for_board(node).read_bytes()
            flash, ram = files.memory_use(M4F.program(files.with_example_port(node), *_ONLY_WHAT_IS_CALLED))
        prefix = node.library.prefix
        names = {"sheet": _SHEET, "dbc": f"{prefix}.dbc", "a2l": f"{prefix}.a2l", "program": f"{prefix}-ecu"}
        texts = {
            _SHEET: files.sheet(node, verdict.in_words(), flash, ram),
            names["dbc"]: files.dbc(node),
            names["a2l"]: files.a2l(node),
            **inside("c", files.with_port(node, "linux")),
        }
        _replace_our_files(folder, {name: text.encode() for name, text in texts.items()} | {names["program"]: program})
        (folder / names["program"]).chmod(0o755)
        figures = {"bus_load_pct": node.bus.load_pct(node.settings.bitrate), "flash_bytes": flash, "ram_bytes": ram}
        return results | {role: str(folder / name) for role, name in names.items()} | figures

    def flash(self, node: Node, verdict: BuildVerdict, allow_failing: bool, board: SshBoard) -> Json:
        results = self._admitted(node, verdict, allow_failing)
        with self._progress.job("Compiling the ECU"):
            program = files.for_board(node).read_bytes()
        self._progress.say(f"Flashing {board.host}")
        return results | {"serving": board.flash(program, node.settings.bitrate)}

    def _admitted(self, node: Node, verdict: BuildVerdict, allow_failing: bool) -> Json:
        passed = verdict.passed.get(node.controller, False)
        if not (passed or allow_failing):
            raise SwashplateError(
                f"{verdict.in_words()}\n{node.controller} has not passed, so no ECU was made. Run swashplate qualify, "
                "or name a release that passed with --release. For a test bench, give --allow-failing."
            )
        self._progress.say(verdict.in_words())
        return verdict.as_json() | {"controller": node.controller, "passed": passed, "node_id": node.id}


def _replace_our_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write these files, and remove an earlier ECU's others, since the user's build compiles every C file."""
    way_out = "Move it away, or name another folder with --to."
    check_replaceable(folder / _LIST, "an ECU's list of files", _IS_A_LIST.is_on, way_out)
    lines = read_text(folder / _LIST, limit_mb=1).splitlines() if (folder / _LIST).exists() else []
    earlier = {(listed["name"], listed["checksum"]) for listed in map(SHA256SUM_LINE.fullmatch, lines) if listed}
    wanted = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}

    def is_ours(path: Path) -> bool:
        own = path.relative_to(folder).as_posix()
        return has_checksum(path, *(each for name, each in (*earlier, *wanted.items()) if name == own))

    for name in contents:
        check_replaceable(folder / name, "as Swashplate wrote it", is_ours, way_out)
    stale = [folder / name for name, _ in earlier if name not in contents]
    for name, content in contents.items():
        write_atomically(folder / name, content)
    for path in stale:
        if path.resolve().is_relative_to(folder.resolve()) and is_ours(path):
            remove(path)
    write_atomically(folder / _LIST, sha256sum_text(wanted))
