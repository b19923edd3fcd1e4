"""Refusing early the settings that are valid each by itself, and cannot work on this machine."""

from collections.abc import Mapping

import numpy as np

from swashplate.common.errors import SwashplateError, naming, suggest
from swashplate.common.settings import Range, numbers_in, with_numbers
from swashplate.common.signal import Interval
from swashplate.controller.design.margins import LONGEST_DELAY_SAMPLES
from swashplate.controller.parameters.tuning import check_keys, of_all_gears, tunables
from swashplate.judge.campaign.settings import DrivingLimits
from swashplate.plant.logs.signals import check_log_settings
from swashplate.plant.machine import RATIO_REF, Machine
from swashplate.plant.model import WEAR, Plant
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.simulate.piecewise import TIME_DECIMALS
from swashplate.plant.vehicle.vehicle import Vehicle

from .project_file import ProjectFile, check_machine

_FACTORS = Interval(0.1, 10)


def check_settings(machine: Machine, settings: ProjectFile) -> None:
    _check_loads(machine.plant, settings.conditions)
    machine.check_sample_time(settings.simulation.sample_time_s)
    _check_delay_margin(settings)
    _check_vehicle_keys(machine, settings)
    _check_life_ranges(machine.plant, settings.conditions)
    _check_machine_ranges(machine.plant, settings)
    _check_tuning(machine, settings)
    check_log_settings(machine, settings.log)


def _load_ranges(plant: Plant) -> dict[str, Interval]:
    """The valid range of each load. Wear is left out, since it has a key of its own."""
    return {name: load.valid for name, load in plant.loads.items() if name != WEAR}


def _check_within(key: str, given: Mapping[str, float | Range], valid: Mapping[str, Interval]) -> None:
    for name, values in given.items():
        place = f"conditions.{key}.{name}"
        if name not in valid:
            raise SwashplateError(f"{place} is not a load of this machine. {suggest(name, valid)}")
        low, high = valid[name]
        if np.min(values) < low or np.max(values) > high:
            raise SwashplateError(f"{place} must be within {low:g} to {high:g}.")


def _check_loads(plant: Plant, conditions: Conditions) -> None:
    _check_within("nominal_loads", conditions.nominal_loads, _load_ranges(plant))
    _check_within("load_ranges", conditions.load_ranges, _load_ranges(plant))
    for name, load in plant.loads.items():
        if load.default is None and name not in conditions.nominal_loads:
            raise SwashplateError(f"conditions.nominal_loads.{name} is missing.")


def _check_vehicle_keys(machine: Machine, settings: ProjectFile) -> None:
    conditions, campaign = settings.conditions, settings.campaign
    limits = settings.requirements.model_dump(include=set(DrivingLimits.model_fields), exclude_none=True)
    if limits and not isinstance(machine, Vehicle):
        key = next(iter(limits))
        raise SwashplateError(f"requirements.{key} is a limit of a vehicle, and this machine is none. Leave it out.")
    if isinstance(machine, Vehicle) and campaign.controller == "ann-paper":
        raise SwashplateError('campaign.controller = "ann-paper" is for the paper\'s plant. Choose pi, ann or mpc.')
    vehicle_runs = campaign.driving_runs + campaign.fault_runs + campaign.leak_runs + campaign.operator_runs
    vehicle_runs += campaign.search_runs or 0
    if not isinstance(machine, Vehicle) and (vehicle_runs or conditions.life_ranges or conditions.machine_ranges):
        raise SwashplateError(
            "driving_runs, fault_runs, leak_runs, operator_runs, search_runs, life_ranges and machine_ranges are for a "
            "vehicle. Leave them out."
        )


def _check_life_ranges(plant: Plant, conditions: Conditions) -> None:
    _check_within("life_ranges", conditions.life_ranges, {"ratio": RATIO_REF.valid} | _load_ranges(plant))


def _check_machine_ranges(plant: Plant, settings: ProjectFile) -> None:
    described = numbers_in(settings.machine)
    for name, ends in settings.conditions.machine_ranges.items():
        if name not in plant.parameters:
            way_out = suggest(name, plant.parameters)
            raise SwashplateError(f"conditions.machine_ranges: the machine has no {name}. {way_out}")
        if name in described and described[name] != plant.parameters[name]:
            raise SwashplateError(f"conditions.machine_ranges: {name} cannot vary with several motors or a gearing.")
        for end in ends:
            with naming(f"conditions.machine_ranges, {name}"):
                if name in plant.factors and not _FACTORS.low <= end <= _FACTORS.high:
                    raise SwashplateError(f"a factor must be within {_FACTORS.low:g} to {_FACTORS.high:g}.")
                if name == "engine.droop_pct" and end == 0:
                    raise SwashplateError("0 is another kind of governor. Begin the range at 1 or more.")
                check_machine(with_numbers(settings.machine, {name: end}))


def _check_tuning(machine: Machine, settings: ProjectFile) -> None:
    """Check only the keys. The valid ranges belong to a build, which may be a release's."""
    if not settings.tuning:
        return
    if not isinstance(machine, Vehicle):
        raise SwashplateError("[tuning] is for a vehicle's drive function. Give this machine's gains in [pi].")
    keys = tunables(machine, settings.simulation.sample_time_s, kp=0, ki_per_s=0)
    check_keys(of_all_gears([keys] * machine.sheet.vehicle.gears), settings.tuning)


def _check_delay_margin(settings: ProjectFile) -> None:
    period_s, margin_s = settings.simulation.sample_time_s, settings.requirements.delay_margin_s or 0
    if margin_s > (longest_s := round(LONGEST_DELAY_SAMPLES * period_s, TIME_DECIMALS)):
        raise SwashplateError(
            f"requirements.delay_margin_s = {margin_s:g} could never be met: delays are tried up to "
            f"{LONGEST_DELAY_SAMPLES} samples. Ask for at most {longest_s:g} s, or lengthen simulation.sample_time_s."
        )
