"""Which of the comparisons with logs decides what reports say, and for how long."""

import hashlib
from functools import cache
from pathlib import Path

from casadi import OP_CONST
from pydantic import ValidationError

from swashplate.common.files import write_atomically
from swashplate.common.notes import note
from swashplate.plant.dynamics import Dynamics
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Comparison
from swashplate.workflow.stages.stages import Stages
from swashplate.workflow.store.keys import fingerprint

RESULTS, _VERDICTS = "comparison/results.json", "comparison/verdicts"


def machine_id(project: Project) -> str:
    """A digest of `[machine]` that is the same in every gear."""
    return fingerprint(project.in_gear(1).settings.machine)


def rests_on(project: Project) -> dict[str, str]:
    """Digests of what voids a validation when it changes. The keys are the names that messages use."""
    project = project.in_gear(1)
    settings, folder = project.settings, project.folder
    dbcs = [_dbc_checksum(folder / name) if (folder / name).is_file() else name for name in settings.log.dbc]
    return {
        "[machine]": machine_id(project),
        "[log] or its DBC": fingerprint(settings.log.model_dump(exclude={"dbc"}), dbcs),
        "the nominal loads": fingerprint(settings.conditions.nominal_loads),
        "the plant's equations": equations_digest(project.plant.dynamics),
    }


def _dbc_checksum(path: Path) -> str:
    """The same with Windows and Unix line ends."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


@cache
def equations_digest(dynamics: Dynamics) -> str:
    """A digest of the equations' CasADi operations, so that a new name or comment does not change it."""
    operations = [
        (
            kind,
            each.instruction_input(index),
            each.instruction_output(index),
            kind == OP_CONST and each.instruction_constant(index),
        )
        for each in (dynamics.rates, dynamics.readings, dynamics.lagged, dynamics.of_parameters)
        for index, kind in enumerate(map(each.instruction_id, range(each.n_instructions())))
    ]
    return fingerprint(operations)


def keep_verdict(stages: Stages, results: Comparison) -> None:
    """The last log that counts decides, but a synthetic one does not overrule a machine's. A log overrules itself."""
    file = f"{_VERDICTS}/{results.machine_id}.json"
    standing = _read(stages.folder.path / file)
    is_same_log = standing and not set(standing.log_ids).isdisjoint(results.log_ids)
    is_of_a_machine = standing and standing.counts and standing.rests_on == results.rests_on and not standing.synthetic
    if is_same_log or (results.counts and not (results.synthetic and is_of_a_machine)):
        text = results.model_dump_json(indent=1)
        stages.folder.ensure(f"verdict-{results.machine_id}", [text], lambda to: write_atomically(to / file, text))


def last_comparison(stages: Stages) -> Comparison | None:
    """The comparison that reports cite. None if there is none for the current project and equations."""
    folder = stages.folder.path
    stored = [
        each for file in (f"{_VERDICTS}/{machine_id(stages.project)}.json", RESULTS) if (each := _read(folder / file))
    ]
    if not stored:
        return None
    now = rests_on(stages.project)
    valid = [each for each in stored if each.rests_on == now]
    if not valid:
        void = stored[0]
        differing = [name for name in void.rests_on if void.rests_on[name] != now.get(name)]
        changed = differing[0] if differing else "the rule"
        note(folder, f"the verdict of {void.log} is void: {changed} changed since. Run `compare` again.")
        return None
    return next((each for each in valid if each.counts), valid[-1])


def _read(path: Path) -> Comparison | None:
    try:
        return Comparison.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):  # a file of that name may be the user's own
        return None
