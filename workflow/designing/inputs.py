"""What each design depends on: its settings, by the names that users know, and the revisions of its methods."""

from collections.abc import Iterator
from typing import Any

from pydantic import JsonValue

from swashplate.common.files import digest
from swashplate.workflow.project.project import Project
from swashplate.workflow.store.entries import Inputs
from swashplate.workflow.store.keys import fingerprint, plain

from .plans import PLANS, SURROGATES

METHOD = "the design method"
_BENCH, _DETERMINISTIC = "the bench data", "the scenario deterministic"
# Every law depends on every section of the project file but these two groups, so that a new one cannot be forgotten.
_NOT_FOR_LAWS = {
    "format_version",
    "name",
    "scenarios",
    "campaign",
    "requirements",
    "surrogates",
    "log",
    "can",
    "identified",
    "tuning",
}
_USUAL_COMPONENTS = {
    ("hydraulics", "motor_control"): "proportional",
    ("swash", "control"): "position",
    ("sensors", "pressure"): True,
    ("sensors", "direction"): True,
}
_FOR_SOME_LAWS = {section for plans in PLANS.values() for plan in plans.values() for section in plan.sections}
# Format 2 named a method by a digest of its code. These are the methods of 0.2.0, which are revision 1.
_FIRST_METHODS = {
    (SURROGATES, "vehicle"): "a9dcdb6155f1b4c8",
    ("pi", "rig"): "76bcb5e8050cd306",
    ("mpc", "rig"): "31fa17fa08905d46",
    ("ann", "rig"): "8d2d4c48186d88a6",
    ("ann-paper", "rig"): "4d996971a17afc4b",
}


def design_inputs(name: str, project: Project) -> Inputs:
    """The design's key in the store. It is made again only if this changes."""
    inputs = _settings(name, project)
    if name == "ann-paper":
        inputs[_DETERMINISTIC] = fingerprint(project.stated_scenarios.get("deterministic"))
    if name == SURROGATES:
        assert project.estimator_plan
        materials = project.estimator_plan.efficiency, project.estimator_plan.leakage
        if any(each.virtual for each in materials):  # The virtual bench's figures follow from the machine.
            inputs |= _flattened({"machine": _machine(project)})
        inputs[_BENCH] = fingerprint(project.stated_benches)
    return {key: plain(value) for key, value in inputs.items()} | {METHOD: list(_revisions(name, project))}


def inputs_in_format_2(name: str, project: Project) -> Inputs | None:
    """The key under which 0.2.0 stored the same design. None once its method has been revised."""
    if set(_revisions(name, project)) != {1}:
        return None
    inputs = _settings(name, project) | {METHOD: _FIRST_METHODS.get((name, project.machine.kind))}
    if name == "ann-paper":
        inputs[_DETERMINISTIC] = project.tables["deterministic"].fingerprint()
    if name == SURROGATES and project.estimator_plan:
        inputs[_BENCH] = digest(*project.estimator_plan.fingerprints())
    return inputs


def _revisions(name: str, project: Project) -> list[int]:
    plans = PLANS[project.machine.kind]
    return [plans[name].revision, plans["mpc"].revision] if plans[name].learns_from_mpc else [plans[name].revision]


def _settings(name: str, project: Project) -> Inputs:
    if name == SURROGATES:
        return dict(_flattened(project.settings.model_dump(mode="json", include={"surrogates"})))
    others = _NOT_FOR_LAWS | (_FOR_SOME_LAWS - set(PLANS[project.machine.kind][name].sections))
    inputs = dict(_flattened(project.settings.model_dump(mode="json", exclude=others) | {"machine": _machine(project)}))
    if name == "ann" and project.machine.kind == "rig":
        inputs["requirements.delay_margin_s"] = project.settings.requirements.delay_margin_s
    return inputs


def _machine(project: Project) -> dict[str, Any]:
    """The machine's settings, without the valves, which no design reads.

    A component's default counts as unset, so that designs from before it had a key are still found.
    """
    machine = project.settings.machine.model_dump(mode="json", exclude={"valves"})
    for (table, key), usual in _USUAL_COMPONENTS.items():
        if machine.get(table, {}).get(key) == usual:
            del machine[table][key]
    return machine


def _flattened(table: dict[str, Any], place: str = "") -> Iterator[tuple[str, JsonValue]]:
    """Without the keys that are unset, so that a new optional key changes nothing."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{place}{key}.")
        elif value is not None:
            yield f"{place}{key}", value
