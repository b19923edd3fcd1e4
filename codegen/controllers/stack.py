"""The C around the laws: firmware/drive/ for this kind of machine, with the signals and the stack's parameters."""

from collections.abc import Mapping

from swashplate.codegen.c_text import hand_written, literal, render
from swashplate.codegen.surrogates.code import surrogate_code
from swashplate.common.signal import ANY
from swashplate.common.tables.conversion import Conversion
from swashplate.controller.parameters.demand import Eco
from swashplate.controller.parameters.estimators import SIGNALS, Estimators, SurrogateSettings
from swashplate.controller.parameters.monitor import Monitor
from swashplate.controller.parameters.operating_point import OperatingPoint
from swashplate.controller.parameters.situation import NEUTRAL_KMH, NEUTRAL_RATIO
from swashplate.controller.parameters.stack import ControlStack
from swashplate.controller.parameters.wear import Wear
from swashplate.plant.machine import Machine
from swashplate.plant.signals import (
    LEAST_PUMP_RPM,
    Command,
    Measurement,
    signals_of,
)
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

from .interface import codes_of
from .parameters import parameter_files

_CODES = codes_of("mode", "status", "failed_signals", "wear_state", "monitor_findings", "active_limit")
_VEHICLE_STAGES = ("inputs", "operator", "observers", "limits", "standstill", "valves")
MANIPULATED = {"rig": 2, "vehicle": 1}  # both displacements, or the rate of their ratio
# Below firmware/, by the kind of machine.
DRIVE_FOLDERS = {
    "rig": ("drive", "drive/rig"),
    "vehicle": ("drive", "drive/vehicle", *(f"drive/{stage}" for stage in _VEHICLE_STAGES)),
}


def _stopping_ratio(machine: Machine) -> float:
    """On a vehicle, a ratio that asks for less than a neutral speed is neutral too, however slowly the engine turns."""
    if not isinstance(machine, Vehicle):
        return NEUTRAL_RATIO
    return max(NEUTRAL_RATIO, NEUTRAL_KMH * machine.sheet.vehicle.rpm_per_kmh / machine.sheet.engine.stall_rpm)


def stack_files(stack: ControlStack) -> dict[str, str]:
    kind = stack.machine.kind
    sizes = {"MANIPULATED": MANIPULATED[kind]}
    inputs = [stack.machine.signals[name] for name in Measurement._fields]
    checked = [signal for signal in inputs if signal.valid != ANY]
    return {
        **{name: text for folder in DRIVE_FOLDERS[kind] for name, text in hand_written(folder).items()},
        **parameter_files("sp_parameters", stack.records, ["sp_ranges.h"], sizes),
        "sp_ranges.h": render("sp_ranges.h", signals=checked),
        "sp_signals.h": render(
            "sp_signals.h",
            sample_time_s=stack.sample_time_s,
            least_pump_rpm=LEAST_PUMP_RPM,
            neutral_ratio=NEUTRAL_RATIO,
            stopping_ratio=_stopping_ratio(stack.machine),
            neutral_kmh=NEUTRAL_KMH,
            hardware=_hardware(stack.machine.sheet) if isinstance(stack.machine, Vehicle) else {},
            codes=dict(_CODES.values()),
            records={"measurement": signals_of(Measurement).values(), "command": signals_of(Command).values()},
        ),
    }


def _hardware(sheet: DataSheet) -> dict[str, bool]:
    """The components that have C of their own."""
    return {
        "PRESSURE_SENSOR": sheet.sensors.pressure,
        "SPEED_HAS_A_SIGN": sheet.sensors.direction,
        "FORCE_CONTROL": sheet.swash.control == "force",
        "TWO_POSITION_MOTOR": sheet.hydraulics.motor_control == "two-position",
    }


def vehicle_files(stack: ControlStack, estimators: Estimators | None) -> dict[str, str]:
    """The monitor, eco mode and the wear monitor. Without `estimators`, sp_estimates.h is the caller's to supply."""
    assert isinstance(stack.machine, Vehicle)
    sheet, period_s, given = stack.machine.sheet, stack.sample_time_s, estimators or SurrogateSettings()
    eco = Eco.of(sheet, given.torque_reserve_pct, period_s)
    wear = Wear.of(sheet, stack.machine_ranges, given.leakage_limit_l_min, period_s)
    return {
        "sp_operating_point.h": render("sp_operating_point.h", fields=signals_of(OperatingPoint).values()),
        **hand_written("monitor"),
        **parameter_files("sp_monitor_parameters", {"monitor": Monitor.of(sheet, period_s)}, includes=()),
        **hand_written("drive/surrogates"),
        **parameter_files("sp_eco_parameters", {"eco": eco}),
        **parameter_files("sp_wear_parameters", {"wear": wear}),
        **(surrogate_files(sheet, estimators) if estimators else {}),
    }


def surrogate_files(sheet: DataSheet, estimators: Estimators) -> dict[str, str]:
    hydraulics = sheet.hydraulics
    scales = {
        "per_ratio": literal(100 * hydraulics.smallest_motor_cc / hydraulics.pump_max_cc),
        "per_pump_cc": literal(100 / hydraulics.pump_max_cc),
        "charge_bar": literal(hydraulics.charge_bar),
    }
    files, estimates = dict[str, str](), []
    for result, name, estimator in (
        ("efficiency_pct", "efficiency", estimators.efficiency),
        ("leakage_l_min", "leakage", estimators.leakage),
    ):
        files |= surrogate_code(f"sp_{name}", estimator.surrogate).files
        to_inputs, from_targets = estimator.conversions()
        sources = [_as_c(source, scales) for source in estimator.sources]
        inputs = [_converted(*pair) for pair in zip(sources, to_inputs, strict=True)]
        outputs = [_converted(f"y[{index}]", change) for index, change in enumerate(from_targets)]
        estimates.append({"result": result, "name": name, "inputs": inputs, "outputs": outputs})
    return files | {"sp_estimates.c": render("sp_estimates.c", estimates=estimates)}


def _converted(expression: str, change: Conversion) -> str:
    if change == Conversion():
        return expression
    return f"((({expression}) * {literal(change.scale)}) + {literal(change.offset)})"


def _as_c(source: str | float, scales: Mapping[str, str]) -> str:
    return SIGNALS[source].format(**scales) if isinstance(source, str) else literal(source)
