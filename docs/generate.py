"""Fills the manual's tables from the code. A test fails while one is out of date.

A page asks for the table of TABLES[NAME] with the two lines `<!-- generated: NAME -->` and `<!-- end -->`.
The description of a project's key, or of a metric, is the string that follows its field.

Usage: python -m docs.generate
"""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import typer.main
from pydantic import BaseModel

from swashplate.codegen.ecu.settings import MessageSettings
from swashplate.codegen.onnx.layout import LAYOUT
from swashplate.codegen.onnx.operators import ARITHMETIC
from swashplate.common.files import write_atomically
from swashplate.common.signal import ANY, Signal
from swashplate.common.tables.names import SPELLINGS
from swashplate.controller.design.vehicle.settings import RIG_ONLY_KEYS
from swashplate.controller.parameters import estimators
from swashplate.controller.parameters.tuning import OF_THE_CONTROLLER_ALONE, PI_GAINS, changes_on_the_move, tunables
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirement import Requirement
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.judge.scorecard import FIGURES
from swashplate.plant import drive_signals, signals
from swashplate.plant.identify.parameters import ENGINE, TRANSMISSION
from swashplate.plant.logs.settings import Source
from swashplate.plant.paper.parameters import EfficiencyTable, RigParameters
from swashplate.plant.scenario_files import OVERLOAD, TIME
from swashplate.plant.scenarios.controls import CAB_SWITCHES, PEDALS, POSITIONS
from swashplate.plant.scenarios.switches import SWITCHES, VEHICLE_SWITCHES
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.cli.app import app
from swashplate.workflow.project.preset_files import find_project
from swashplate.workflow.project.project import Project, load_project
from swashplate.workflow.project.project_file import ProjectFile, parse_project
from swashplate.workflow.report.coverage import families_in_words

FOLDER = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
# A key's unit is the end of its name. The first match counts.
_UNITS = {
    **{"_m_s2": "m/s²", "_per_s": "1/s", "_kg_m2": "kg·m²", "_g_kwh": "g/kWh", "_l_min": "l/min", "_nms": "N·m·s"},
    **{"_cc": "cm³/rev", "_bar": "bar", "_pct": "%", "_l": "l", "_rpm": "rev/min", "_s": "s", "_ms": "ms", "_c": "°C"},
    **{"_nm": "N·m", "_kg": "kg", "_m": "m", "_hz": "Hz", "_deg": "°", "_g": "g", "_mpa": "MPa", "_cst": "cSt"},
    **{"_ma": "mA", "_db": "dB"},
}
_SHARED_BY = 5  # commands, from which an option is described only once
# With these, a part of the machine has the defaults of its variant.
_VARIANTS = {"swash": {"control": "force"}, "engine": {"droop_pct": 0}}


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    columns = header.split(",")
    lines = [columns, ["---"] * len(columns), *rows]
    return "".join(f"| {' | '.join(str(cell).replace('|', '&#124;') for cell in line)} |\n" for line in lines)


def _number(value: float) -> str:
    return f"{value:.10g}"


def _span(low: float, high: float) -> str:
    return "" if (low, high) == ANY else f"{_number(low)} to {_number(high)}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _as_toml(value: object) -> str:
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, str):
        return f'`"{value}"`'
    if isinstance(value, tuple) and value:
        return f"[{', '.join(map(_as_toml, value))}]"
    return _number(value) if isinstance(value, int | float) else "–"


@cache
def _preset(name: str) -> Project:
    return load_project(name)


def _vehicle(name: str = "tractor") -> Vehicle:
    vehicle = _preset(name).machine
    assert isinstance(vehicle, Vehicle)
    return vehicle


@cache
def _vehicle_defaults() -> ProjectFile:
    """Of a project that holds only the tractor's machine."""
    return parse_project(find_project("tractor").read_text(encoding="utf-8").partition("\n[scenarios]")[0])


def descriptions(record: type) -> dict[str, str]:
    """Of those fields that have one."""
    (definition,) = ast.parse(inspect.getsource(record)).body
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(after.value).split())
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def _accepted(schema: Mapping[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema or "const" in schema:
        return ", ".join(map(_as_toml, schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        return (each := _accepted(schema["items"])) and f"{each.removesuffix(' each')} each"
    if "minimum" in schema and "maximum" in schema:
        return _span(schema["minimum"], schema["maximum"])
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    return ", ".join(f"{sign} {_number(schema[bound])}" for bound, sign in signs.items() if bound in schema)


def _is_a_table(annotation: object) -> bool:
    return any(isinstance(each, type) and issubclass(each, BaseModel) for each in (annotation, *get_args(annotation)))


def keys(settings: type[BaseModel], defaults: Mapping[str, str] = {}, elsewhere: Iterable[str] = ()) -> str:
    """`defaults` replace the fields' own. Every key needs a description, unless it is a table or listed `elsewhere`."""
    described, schemas = descriptions(settings), settings.model_json_schema()["properties"]
    rows = []
    for key, field in settings.model_fields.items():
        if key in described:
            unit = next((unit for ending, unit in _UNITS.items() if key.endswith(ending)), "")
            default = defaults.get(key) or ("required" if field.is_required() else _as_toml(field.default))
            rows.append((f"`{key}`", unit, default, _accepted(schemas[key]), described[key]))
        elif key not in elsewhere and not _is_a_table(field.annotation):
            raise ValueError(f"{settings.__name__}.{key} needs a description: a string on the line after it.")
    return table("Key,Unit,Default,Range,Meaning", rows)


def _introduction(settings: type[BaseModel]) -> str:
    return f"{' '.join(settings.__doc__.split())}\n\n" if settings.__doc__ else ""


def _machine() -> str:
    sheet, sections = _vehicle().sheet, []
    for name, part in sheet:
        if name != "model":
            settings = type(part)
            variant = settings.model_validate(part.model_dump() | _VARIANTS.get(name, {}))
            defaults = {key: _as_toml(value) for key, value in variant if value != getattr(part, key)}
            own = {key: text for key, text in defaults.items() if settings.model_fields[key].default is None}
            sections.append(f"### `[machine.{name}]`\n\n{_introduction(settings)}{keys(settings, own)}")
    return "\n".join(sections)


def _section(name: str) -> str:
    """A table whose defaults may differ on a vehicle, or follow from its data sheet."""
    part = getattr(_vehicle_defaults(), name)
    settings, derived = type(part), _vehicle().derived_settings().get(name, {})
    assert isinstance(derived, dict)
    defaults = {}
    for key, field in settings.model_fields.items():
        own, value = _as_toml(field.default), _as_toml(getattr(part, key))
        if key in RIG_ONLY_KEYS.get(name, ()):
            defaults[key] = f"{own}; unused on a vehicle"
        elif key in derived and not isinstance(derived[key], float):
            defaults[key] = "derived" if value == "–" else f"derived; tractor: {value}"
        elif own != value:
            defaults[key] = f"{own}; {'tractor' if key in derived else 'vehicle'}: {value}"
    return keys(settings, defaults, elsewhere=(*_preset("tractor").limits, *FIGURES))


def _tuning() -> str:
    def cell(each: Signal) -> str:
        return f"{'as designed' if each.name in PI_GAINS else _number(each.default or 0)} ({_span(*each.valid)})"

    def row(name: str) -> Iterator[str]:
        yield from (f"`{name}`", tunings[0][name].unit)
        yield from (cell(tuning[name]) if name in tuning else "" for tuning in tunings)
        yield " ".join("M" * changes_on_the_move(name) + "A" * (name in OF_THE_CONTROLLER_ALONE))
        yield _sentence(tunings[0][name].meaning)

    presets = "tractor", "forwarder"
    tunings = [tunables(_vehicle(name), _vehicle(name).sample_time_s, kp=0, ki_per_s=1) for name in presets]
    return table(f"Key,Unit,{','.join(f'`{name}`' for name in presets)},,Meaning", map(row, tunings[0]))


def _ranges(name: str) -> str:
    ranges = getattr(_vehicle_defaults().conditions, name)
    return table(f"In `{name}`,On the tractor", ((f"`{key}`", _span(*ends)) for key, ends in ranges.items()))


def _commands() -> str:
    def row(parameter: Any) -> tuple[str, str]:
        text = " ".join((getattr(parameter, "help", None) or "").split())
        default = re.search(r" ?\[default: (.*)\]", text)
        usual = default[1] if default else parameter.default if parameter.default not in (None, False, ()) else ""
        said = text.replace(default[0], "") if default else text
        return (
            f"`{name(parameter)}`",
            f"{said} {'Required.' if parameter.required else usual and f'Default: {usual}'}".strip(),
        )

    def name(parameter: Any) -> str:
        return str(parameter.opts[0] if parameter.param_type_name == "option" else parameter.name.upper())

    commands = typer.main.get_command(app).commands  # type: ignore[attr-defined]
    rows = {title: list(map(row, command.params)) for title, command in commands.items()}
    counts = Counter(each for own in rows.values() for each in own)
    shared = [each for each, count in counts.items() if count >= _SHARED_BY]
    sections = [f"## Shared options\n\n{table(',Meaning', shared)}"]
    for title, command in commands.items():
        own = [each for each in rows[title] if each not in shared]
        options = _in_code(each[0].strip("`") for each in rows[title] if each in shared)
        parts = f"## `{title}`\n", f"{' '.join(command.help.split())}\n", own and table(",Meaning", own)
        sections.append("\n".join(filter(None, (*parts, f"Shared options: {options}"))))
    return "\n".join(sections)


def _requirements(safety: bool) -> str:
    def row(each: Requirement) -> Iterable[object]:
        bound = f"{each.default_bound(_vehicle()):g} {each.unit}{' *' * callable(each.bound)}"
        lasting = f", for {each.window_s:g} s" if each.window_s else ""
        cells = f"`{each.key}`", each.hazard, _sentence(each.title), bound + lasting, _sentence(each.judged_in)
        return (each.safety, *cells) if safety else cells

    chosen = sorted(
        (each for each in REQUIREMENTS.values() if bool(each.safety) == safety), key=lambda r: r.safety or ""
    )
    return table(f"{',' * safety}Key,Hazard,What is measured,Bound,Judged", map(row, chosen))


def _scorecard() -> str:
    rows = (
        (
            f"`{key}`",
            each.title,
            each.unit,
            "≥" if each.more_is_better else "≤",
            ", ".join(map("`{}`".format, each.tasks)),
        )
        for key, each in FIGURES.items()
    )
    return table("Key,Figure,Unit,Required as,Tasks", rows)


def _columns(*columns: Signal) -> str:
    rows = (
        (f"`{each.name}`", each.unit, _as_toml(each.default), _span(*each.valid), _sentence(each.meaning))
        for each in columns
    )
    return table("Column,Unit,Default,Range,Meaning", rows)


def _loads(preset: str) -> str:
    machine = _preset(preset).machine
    return _columns(TIME, *machine.references, *machine.plant.loads.values(), OVERLOAD)


def _held(faults: bool, *columns: Signal) -> str:
    return _columns(*(each for each in columns if each.name.startswith("fault_") == faults))


def _signals(record: Any) -> str:
    rows = (
        (f"`{name}`", each.unit, _sentence(each.meaning) + f". If it fails: {each.on_failure}" * bool(each.on_failure))
        for name, each in signals.signals_of(record).items()
    )
    return table("Field,Unit,Meaning", rows)


def _codes() -> str:
    fields: dict[str, type[Enum]] = {
        "mode": signals.Mode,
        "status": signals.Status,
        "active_limit": signals.Limit,
        "failed_signals": signals.Failed,
        "failed_controls": drive_signals.FailedControl,
        "monitor_findings": signals.Finding,
    }
    rows = ((f"`{name}`", ", ".join(f"{each.value} `{each.name}`" for each in kind)) for name, kind in fields.items())
    return table("Field,Values or bits", rows)


def _families() -> str:
    campaign = _vehicle_defaults().campaign
    runs, short = campaign.runs(), campaign.short_runs()
    words = families_in_words(_preset("tractor"))
    return table(
        "Family,Runs in `qualify`,In `run`,What it is",
        ((f"`{name}`", f"{count:,}", short[name], words[name]) for name, count in runs.items()),
    )


def _in_code(names: Iterable[str]) -> str:
    return f"{', '.join(f'`{name}`' for name in names)}.\n"


TABLES: dict[str, Callable[[], str]] = {
    "commands": _commands,
    "project": lambda: keys(ProjectFile, elsewhere=("machine", "tuning")),
    "machine": _machine,
    "paper machine": lambda: keys(RigParameters, elsewhere=("model",)),
    "efficiency table": lambda: keys(EfficiencyTable),
    "tuning": _tuning,
    **{
        name: lambda name=name: _section(name)  # type: ignore[misc]
        for name in ProjectFile.model_fields.keys() - {"machine", "tuning"}
    },
    "priorities": lambda: keys(type(_vehicle_defaults().training.priorities)),
    "machine ranges": lambda: _ranges("machine_ranges"),
    "life ranges": lambda: _ranges("life_ranges"),
    "surrogate source": lambda: keys(estimators.Source),
    "surrogate signals": lambda: _in_code(estimators.SIGNALS),
    "channel": lambda: keys(Source),
    "message": lambda: keys(MessageSettings),
    "fitted": lambda: table("Key,What shows it", ((f"`{p.key}`", p.manoeuvre) for p in (*TRANSMISSION, *ENGINE))),
    "safety": lambda: _requirements(safety=True),
    "limits": lambda: _requirements(safety=False),
    "scorecard": _scorecard,
    "vehicle columns": lambda: _loads("tractor"),
    "paper columns": lambda: _loads("paper"),
    "switch columns": lambda: _held(False, *SWITCHES, *VEHICLE_SWITCHES),
    "control columns": lambda: _held(False, *PEDALS, *POSITIONS, *CAB_SWITCHES),
    "fault columns": lambda: _held(True, *VEHICLE_SWITCHES, *SWITCHES, *CAB_SWITCHES),
    "families": _families,
    "metrics": lambda: table("Key,Meaning", ((f"`{key}`", text) for key, text in descriptions(Metrics).items())),
    "drive inputs": lambda: _signals(drive_signals.DriveInputs),
    "drive outputs": lambda: _signals(drive_signals.DriveOutputs),
    "measurement": lambda: _signals(signals.Measurement),
    "command": lambda: _signals(signals.Command),
    "codes": _codes,
    "units": lambda: _in_code(SPELLINGS),
    "operators": lambda: _in_code(sorted({*ARITHMETIC, *LAYOUT})),
}


def pages() -> dict[Path, str]:
    """Every page, as it should be."""
    return {
        path: BLOCK.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}", path.read_text(encoding="utf-8"))
        for path in sorted(FOLDER.rglob("*.md"))
    }


if __name__ == "__main__":
    for path, text in pages().items():
        write_atomically(path, text)
