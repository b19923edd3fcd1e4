"""The keys of the project file, their defaults, and plain words for what is wrong with one."""

import re
import tomllib
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError, field_validator

from swashplate.codegen.ecu.settings import CanSettings
from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.notes import note
from swashplate.common.settings import SLASHES, FileName, Settings
from swashplate.controller.design.ann.training import TrainingSettings
from swashplate.controller.design.mpc.bank import MpcSettings
from swashplate.controller.design.pi.tuning import PiSettings
from swashplate.controller.design.vehicle.settings import MPC_DEFAULTS, RIG_ONLY_KEYS, TRAINING_DEFAULTS
from swashplate.controller.parameters.estimators import SurrogateSettings
from swashplate.judge.campaign.settings import DEFAULTS, CampaignSettings, Requirements
from swashplate.plant.identify.identified import Identified, centred_ranges
from swashplate.plant.logs.settings import LogSettings
from swashplate.plant.machine import Machine
from swashplate.plant.paper.parameters import RigParameters
from swashplate.plant.paper.rig import Rig
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.simulate.simulation import Integrator
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

FORMAT_VERSION = 1
_Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,39}$")]
MachineSettings = Annotated[RigParameters | DataSheet, Field(discriminator="model")]
_MODELS = {"paper": RigParameters, "physical": DataSheet}
_Model = TypeVar("_Model", bound=BaseModel)


class _MachineAlone(BaseModel):
    machine: MachineSettings


class _IdentifiedAlone(BaseModel):
    identified: Identified = Identified()


class SimulationSettings(Settings):
    sample_time_s: Annotated[float, Field(ge=0.005, le=1)] = 0.1
    """The controller's period. A vehicle's default is the longest of 0.1, 0.05, 0.025, 0.02 and 0.01 s that is within a
    third of the driveline's natural period; 0.1 s only if that is also within ¾ of the swash lag. A vehicle takes at
    most 0.2 s."""
    integrator: Integrator = "compiled"
    """For closed-loop runs. SciPy's solvers are a slow reference: a run with 1 kHz noise takes a minute or more."""


class ProjectFile(Settings):
    format_version: Literal[1]
    """The version of this file's format."""
    name: str
    """Names the results folder, and prefixes every C symbol: a letter, then up to 23 letters, digits or underscores."""
    seed: Annotated[int, Field(ge=0)] = 1
    """Seeds the training. The same seed gives the same nets on the same computer."""
    machine: MachineSettings
    conditions: Conditions
    scenarios: dict[_Name, FileName] = Field(default_factory=dict, max_length=20)
    """Your scenario files, as `name = "file.csv"`. `run` and `qualify` judge them too. A built-in name is replaced."""
    simulation: SimulationSettings = SimulationSettings()
    tuning: dict[str, float] = Field(default_factory=dict)  # controller/parameters/tuning.py lists its keys
    pi: PiSettings = PiSettings()
    mpc: MpcSettings = MpcSettings()
    training: TrainingSettings = TrainingSettings()
    surrogates: SurrogateSettings = SurrogateSettings()
    campaign: CampaignSettings = CampaignSettings()
    requirements: Requirements = Requirements()
    log: LogSettings = LogSettings()
    can: CanSettings = CanSettings()
    identified: Identified = Identified()

    @field_validator("name")
    @classmethod
    def _can_prefix_c_symbols(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", name):
            raise ValueError(
                "it prefixes the C symbols, so use a letter, then at most 23 letters, digits or underscores"
            )
        return name


@lru_cache(maxsize=8)
def machine_of(settings: MachineSettings) -> Machine:
    return Rig(settings) if isinstance(settings, RigParameters) else Vehicle(settings)


def parse_project(text: str, gear: int | None = None) -> ProjectFile:
    """Validate a project file's text, and fill in the machine's defaults. `gear` overrides `vehicle.gear`."""
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        is_of_an_escape = re.search(r"Unescaped|hex value|Unicode scalar", str(error))
        way_out = SLASHES if is_of_an_escape else "Decimals take a point, and text takes quotes"
        raise SwashplateError(f"this is not valid TOML: {error}. {way_out}.") from None
    if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
        raise SwashplateError(f"format_version {version} needs a newer Swashplate.")
    if misplaced := content.keys() & DataSheet.model_fields.keys() - {"model"}:
        table = min(misplaced)
        raise SwashplateError(f"[{table}] is a part of the machine. Write it as [machine.{table}].")
    if gear:
        content["machine"]["vehicle"]["gear"] = gear if gear > 1 else None
    if "machine" in content:
        machine = machine_of(_validated(_MachineAlone, content).machine)
        derived = machine.derived_settings() | DEFAULTS[machine.kind]
        if isinstance(machine, Vehicle):
            derived = _overlaid(derived, {"mpc": MPC_DEFAULTS, "training": TRAINING_DEFAULTS})
            _drop_rig_only_keys(content)
            centred = centred_ranges(_validated(_IdentifiedAlone, content).identified, machine.plant.parameters)
            derived = _overlaid(derived, {"conditions": {"machine_ranges": centred}})
        content = _overlaid(_narrowed(derived, content.get("conditions")), content)
    return _validated(ProjectFile, content)


def _drop_rig_only_keys(content: dict[str, Any]) -> None:
    """Up to 0.2.0, a vehicle's laws had them too."""
    for section, keys in RIG_ONLY_KEYS.items():
        table = content.get(section)
        for key in [key for key in keys if isinstance(table, dict) and key in table]:
            del content[section][key]
            note(f"{section}.{key}", "ignored, since only the laws of the paper's plant have it. Delete it.")


def check_machine(settings: MachineSettings) -> None:
    """Validate a machine again, after its numbers have been changed."""
    _validated(_MachineAlone, {"machine": settings.model_dump(warnings=False)})


def _narrowed(derived: dict[str, Any], given: Any) -> dict[str, Any]:
    """The defaults, with each range that the project states also taken as the default in `life_ranges`."""
    life = derived.get("conditions", {}).get("life_ranges")
    if not life or not isinstance(given, dict) or not isinstance(loads := given.get("load_ranges", {}), dict):
        return derived
    stated = {name: each for name, each in (loads | {"ratio": given.get("ratio")}).items() if name in life and each}
    return dict(_overlaid(derived, {"conditions": {"life_ranges": stated}}))


def _overlaid(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _overlaid(under.get(key), value) for key, value in over.items()}
    return over


def _validated(kind: type[_Model], content: dict[str, Any]) -> _Model:
    try:
        return kind.model_validate(content)
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise SwashplateError(_explain(dict(first))) from None


def _explain(error: dict[str, Any]) -> str:
    *parents, key = error["loc"]
    place = ".".join(str(part) for part in error["loc"] if part not in _MODELS)
    if error["type"].startswith("union_tag"):
        return f"machine.model must be one of: {', '.join(_MODELS)}."
    if error["type"] == "extra_forbidden":
        table: Any = ProjectFile
        for parent in parents:
            kind = _MODELS[parent] if parent in _MODELS else table.model_fields[parent].annotation
            table = next(
                each for each in (kind, *get_args(kind)) if isinstance(each, type) and issubclass(each, BaseModel)
            )
        return f"{place} is not a known key. {suggest(key, table.model_fields)}"
    if key == "[key]":
        return f"{place.removesuffix('.[key]')}: start the name with a-z, and use at most 40 of a-z, 0-9, _ and -."
    if error["type"] == "missing":
        return f"{place} is missing."
    given = "" if isinstance(error["input"], dict) else f" = {str(error['input'])[:60]}"
    return f"{place}{given}: {error['msg'].removeprefix('Value error, ').replace('Input should', 'it should')}."
