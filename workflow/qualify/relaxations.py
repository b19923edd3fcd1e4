"""Where a campaign asked less of a controller than the default one for its machine, which a PASS must disclose."""

import textwrap
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from swashplate.judge.campaign.settings import DEFAULTS, CampaignSettings, Requirements
from swashplate.judge.campaign.tallies import SEARCH
from swashplate.judge.requirements import default_limits
from swashplate.plant.identify.identified import centred_ranges
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import Project

_USUAL_PRESETS = {"rig": "paper", "vehicle": "tractor"}
_LOWER_BOUNDS = ("unseen_efficiency_pct", "delay_margin_s", "gain_margin_db")
_RUNS = "runs of "
_COLUMNS = 100
_SEVERITIES = ("pump_wear", "parameter_spread_pct", "pressure_noise_bar", "speed_noise_rpm", "delay_samples")
_RANGES = ("ratio", "ratio_change", "worn_ratios")
_TABLES_OF_RANGES = ("load_ranges", "life_ranges", "machine_ranges")


@dataclass(frozen=True)
class Relaxation:
    setting: str
    default: str
    used: str


def relaxations(project: Project, runs: Mapping[str, int]) -> list[Relaxation]:
    """`runs` are those that were made, by family."""
    derived: dict[str, Any] = project.machine.derived_settings() | DEFAULTS[project.machine.kind]
    return [
        *_looser_requirements(project, derived.get("requirements", {})),
        *_easier_scenarios(project),
        *_milder_conditions(project.settings.conditions, derived.get("conditions", {})),
        *_narrower_ranges(project, derived.get("conditions", {})),
        *_fewer_runs(project.settings.campaign, runs, CampaignSettings(**derived.get("campaign", {}))),
    ]


def relaxations_in_words(relaxed: Sequence[Relaxation]) -> list[str]:
    """Lines for the terminal. The families' runs share one."""
    lines = [f"{each.setting}: {each.used}, default {each.default}" for each in relaxed if not _is_of_runs(each)]
    if runs := [
        f"{each.setting.removeprefix(_RUNS)} {each.used} of {each.default}" for each in filter(_is_of_runs, relaxed)
    ]:
        lines.append(f"runs: {', '.join(runs)}")
    indented = [textwrap.fill(line, _COLUMNS, initial_indent="  ", subsequent_indent="    ") for line in lines]
    return ["This campaign asked less than the default one:", *indented] if lines else []


def _is_of_runs(relaxation: Relaxation) -> bool:
    return relaxation.setting.startswith(_RUNS)


def _looser_requirements(project: Project, derived: Mapping[str, float]) -> Iterator[Relaxation]:
    """A requirement that has no default is compared with the preset's value."""
    for key, default in default_limits(project.machine).items():
        if (used := project.limits[key]) > default:
            yield Relaxation(f"requirements.{key}", f"≤ {default:g}", f"≤ {used:g}")
    preset = tomllib.loads(PRESETS[_USUAL_PRESETS[project.machine.kind]].read_text(encoding="utf-8"))
    usual = Requirements().model_dump(exclude_none=True)
    for key, default in {**usual, **preset.get("requirements", {}), **derived}.items():
        asked, sign = getattr(project.settings.requirements, key), "≥" if key in _LOWER_BOUNDS else "≤"
        if asked is None:
            yield Relaxation(f"requirements.{key}", f"{sign} {default:g}", "not judged")
        elif asked < default if key in _LOWER_BOUNDS else asked > default:
            yield Relaxation(f"requirements.{key}", f"{sign} {default:g}", f"{sign} {asked:g}")


def _easier_scenarios(project: Project) -> Iterator[Relaxation]:
    machine = project.machine
    limits = default_limits(machine)
    built_in = {*machine.cycle_files, *machine.cycles(project.settings.conditions)}
    for name, file in project.settings.scenarios.items():
        if name in built_in:
            yield Relaxation(f"scenarios.{name}", "built in", file)
    for name, scenario in project.tables.items():
        for key, used in scenario.limits.items():
            if used > limits[key]:
                yield Relaxation(f"limit_{key} of the scenario {name}", f"≤ {limits[key]:g}", f"≤ {used:g}")


def _milder_conditions(conditions: Conditions, derived: Mapping[str, Any]) -> Iterator[Relaxation]:
    for key in _SEVERITIES:
        default = derived.get(key, Conditions.model_fields[key].default)
        if (used := getattr(conditions, key)) < default:
            yield Relaxation(f"conditions.{key}", f"{default:g}", f"{used:g}")


def _narrower_ranges(project: Project, derived: Mapping[str, Any]) -> Iterator[Relaxation]:
    defaults = _ranges(derived)
    fitted = centred_ranges(project.settings.identified, project.plant.parameters)
    defaults |= _ranges({"machine_ranges": fitted})
    ranges = _ranges(project.settings.conditions.model_dump())
    for key, default in defaults.items():
        if min(used := ranges[key]) > min(default) or max(used) < max(default):
            yield Relaxation(f"conditions.{key}", _from_to(default), _from_to(used))


def _ranges(conditions: Mapping[str, Any]) -> dict[str, Sequence[float]]:
    ranges = {key: conditions[key] for key in _RANGES if key in conditions}
    for table in _TABLES_OF_RANGES:
        ranges |= {f"{table}.{name}": ends for name, ends in conditions.get(table, {}).items()}
    return ranges


def _from_to(values: Sequence[float]) -> str:
    return f"{min(values):g} to {max(values):g}"


def _fewer_runs(campaign: CampaignSettings, runs: Mapping[str, int], default: CampaignSettings) -> Iterator[Relaxation]:
    usual = default.runs() | {SEARCH: default.searched(default.runs())}
    runs = {**runs, SEARCH: campaign.searched(runs)}
    for family, planned in usual.items():
        if (made := runs.get(family, 0)) < planned:
            yield Relaxation(f"{_RUNS}{family}", str(planned), str(made))
    if campaign.uncertain_points < default.uncertain_points:
        yield Relaxation("campaign.uncertain_points", str(default.uncertain_points), str(campaign.uncertain_points))
