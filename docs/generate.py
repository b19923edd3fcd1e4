"""Writes the pages of the manual that come from the code. A test fails while one is out of date.

Usage: python docs/generate.py
"""

from pathlib import Path

from swashplate.common.files import write_atomically
from swashplate.judge.requirement import Requirement
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import load_project

FOLDER = Path(__file__).parent
_REQUIREMENTS = """\
# A vehicle's requirements

This page is generated from [the table](../../judge/requirements.py).
[Qualification](../design/verdict.md) says how they are judged.
A bound marked * follows from the data sheet, and is the tractor's.

## Safety

No project can move these.

| | Key | Hazard | What is measured | Bound | Judged |
| --- | --- | --- | --- | --- | --- |
{safety}

## Limits

Set any of these under `[requirements]`, or for one scenario in a `limit_…` [column](scenarios.md#scenario-files).

| Key | If it is breached | What is measured | Default | Judged |
| --- | --- | --- | --- | --- |
{limits}
"""


def _row(requirement: Requirement, tractor: Vehicle) -> str:
    bound = f"{requirement.default_bound(tractor):g} {requirement.unit}{' *' * callable(requirement.bound)}"
    lasting = f", for {requirement.window_s:g} s" if requirement.window_s else ""
    measured, judged = (text[0].upper() + text[1:] for text in (requirement.title, requirement.judged_in))
    cells = requirement.safety, f"`{requirement.key}`", requirement.hazard, measured, bound + lasting, judged
    return f"| {' | '.join(filter(None, cells))} |"


def pages() -> dict[Path, str]:
    tractor = load_project("tractor").machine
    assert isinstance(tractor, Vehicle)
    rows = sorted(REQUIREMENTS.values(), key=lambda each: each.safety or "")
    tables = {
        "safety": "\n".join(_row(each, tractor) for each in rows if each.safety),
        "limits": "\n".join(_row(each, tractor) for each in rows if not each.safety),
    }
    return {FOLDER / "reference/requirements.md": _REQUIREMENTS.format(**tables)}


if __name__ == "__main__":
    for path, text in pages().items():
        write_atomically(path, text)
