"""The plant's FMU: the equations and the integrator of SIL, with this machine's numbers."""

from dataclasses import replace

import casadi as ca

from swashplate.codegen.c_text import hand_written, render
from swashplate.common.kernel import function, portable_code
from swashplate.common.settings import numbers_in
from swashplate.common.signal import SWITCH, Signal
from swashplate.common.units import Array
from swashplate.plant.drive_signals import Currents, DriveOutputs
from swashplate.plant.machine import Machine
from swashplate.plant.model import Plant
from swashplate.plant.scenarios.controls import PARKING_BRAKE
from swashplate.plant.sensors import Sensors
from swashplate.plant.signals import Actuation, Command, Measurement, Readings, signals_of
from swashplate.plant.simulate.compiled import DRIVER, FIRST_STEP_S, TOLERANCE, driver_sizes, rosenbrock_step
from swashplate.plant.simulate.trim import SETTLING_TIME_S, SETTLING_TOLERANCE
from swashplate.plant.vehicle.vehicle import Vehicle

from .model import Model, Variable, initial_displacements

_SLOPE = "slope_pct"
_READINGS = [signals_of(Measurement)[name] for name in Readings._fields]
_BRAKE_TRAVEL = Signal(PARKING_BRAKE, "", "how far it is applied")
_RATIO = Signal("ratio", "", "motor speed over pump speed")
_OUTPUTS = (
    Signal("speed_kmh", "km/h", "ground speed; positive forward"),
    Signal("pump_power_kw", "kW", "into the pump's shaft"),
    Signal("motor_power_kw", "kW", "out of the motor's shaft"),
    Signal("plant_leakage_l_min", "l/min", "all that slips past the pump and the motor"),
    Signal("fuel_l_h", "l/h", "the engine's consumption"),
)


def plant_model(name: str, machine: Machine, nominal_loads: Array, sample_time_s: float, drive: bool = False) -> Model:
    """For the `drive` function, currents move it, and it works its parking brake as it is told."""
    plant, identifier = machine.plant, f"{name}_plant{'_drive' * drive}"
    outputs = [signal for signal in _OUTPUTS if signal.name in plant.dynamics.output_names]
    loads = [
        Variable(_BRAKE_TRAVEL, "output")
        if drive and load.name == PARKING_BRAKE
        else Variable(load, "input", float(start), checked=True)
        for load, start in zip(plant.loads.values(), nominal_loads, strict=True)
    ]
    noises = [Variable(_of_sensor("noise", each, "added to its sensor"), "input", checked=True) for each in _READINGS]
    true = [Variable(signal, "output") for signal in (*_READINGS, _RATIO, *outputs)]
    sensed = [Variable(_of_sensor("sensed", each, "as its sensor reads it"), "output") for each in _READINGS]
    actuation, parameters = (_currents(), []) if drive else (_actuation(plant), initial_displacements(plant.actuators))
    groups = {"FIRST_LOAD": loads, "FIRST_NOISE": noises, "FIRST_OUTPUT": true, "FIRST_SENSED": sensed}
    places = {macro: f"{group[0].signal.name}_INDEX" for macro, group in groups.items()}
    numbers = render(
        "fmu_plant.h",
        constants=places | {"SAMPLE_PERIOD_S": sample_time_s} | _constants(plant) | (_valves(machine) if drive else {}),
        coefficients=[repr(each) for each in plant.coefficients.tolist()],
        sensors=_sensors(machine.sensors),
    )
    return Model(
        identifier=identifier,
        description=f"The plant of {name}",
        sample_time_s=sample_time_s,
        variables=[*actuation, *loads, *noises, *true, *sensed, *parameters],
        files={
            **hand_written("ports/fmu", "plant_model.h", "plant_inputs.h"),
            "model.h": numbers,
            "integrator.h": DRIVER.read_text(encoding="utf-8"),
            "equations.h": _equations(plant, outputs),
        },
        external_names=["advance"],  # of the integrator; fmu_equations.h sees to CasADi's
        interpolates_inputs=True,
    )


def _of_sensor(role: str, reading: Signal, meaning: str) -> Signal:
    return replace(reading, name=f"{role}_{reading.name}", meaning=f"{reading.name}: {meaning}")


def _actuation(plant: Plant) -> list[Variable]:
    signals = signals_of(Command)
    neutral = Actuation(*plant.actuators.at_stroke(0.0))
    return [
        Variable(signals[name], "input", start, checked=True, sampled=True, read_at_start=False)
        for name, start in neutral._asdict().items()
    ]


def _currents() -> list[Variable]:
    signals = signals_of(DriveOutputs)
    signals = signals | {"apply_parking_brake": replace(signals["apply_parking_brake"], valid=SWITCH)}
    starts = dict.fromkeys((*Currents._fields, "engine_request_rpm"), 0) | {"apply_parking_brake": 1}
    return [
        Variable(signals[name], "input", start, checked=True, sampled=True, read_at_start=False)
        for name, start in starts.items()
    ]


def _valves(machine: Machine) -> dict[str, object]:
    assert isinstance(machine, Vehicle)
    valves = machine.sheet.valves
    numbers = {name.upper(): value for name, value in numbers_in(valves).items()}
    numbers["UNPOWERED_MOTOR_CC"], numbers["POWERED_MOTOR_CC"] = map(
        float, valves.motor_ends(machine.plant.actuators.motor_cc)
    )
    return {"BY_CURRENTS": 1, "DEADBAND": machine.sheet.swash.deadband_pct / 100, **numbers}


def _constants(plant: Plant) -> dict[str, object]:
    pump, motor = plant.actuators.pump_cc, plant.actuators.motor_cc
    numbers = {
        "LEAST_PUMP_CC": pump.low,
        "MOST_PUMP_CC": pump.high,
        "LEAST_MOTOR_CC": motor.low,
        "MOST_MOTOR_CC": motor.high,
        "STALL_RPM": plant.stall_rpm,
        "FIRST_STEP_S": FIRST_STEP_S,
        "STEP_TOLERANCE": TOLERANCE,
        "SETTLING_TIME_S": SETTLING_TIME_S,
        "SETTLING_TOLERANCE": SETTLING_TOLERANCE,
    }
    constants: dict[str, object] = {name: float(value) for name, value in numbers.items()}
    if _SLOPE in plant.loads:
        constants["SLOPE_LOAD"] = list(plant.loads).index(_SLOPE)
    return constants


def _sensors(sensors: Sensors) -> list[dict[str, str]]:
    kinds = Readings(
        pressure_bar={"offset": sensors.pressure_offset_bar, "resolution": sensors.pressure_step_bar}
        if sensors.pressure
        else {"absent": 1},
        pump_rpm={"resolution": sensors.speed_step_rpm},
        motor_rpm={
            "resolution": sensors.speed_step_rpm,
            "lowest": sensors.lowest_speed_rpm,
            "without_sign": not sensors.direction,
        },
    )
    return [{field: repr(float(value)) for field, value in kind.items()} for kind in kinds]


def _equations(plant: Plant, outputs: list[Signal]) -> str:
    dynamics = plant.dynamics
    state, command, loads, _ = dynamics.symbols()
    readings = dynamics.readings_of(state)
    terms = ca.vertsplit(dynamics.outputs(state, command, loads, plant.coefficients))
    named = dict(zip(dynamics.output_names, terms, strict=True))
    published = ca.vertcat(*readings, readings.ratio, *(named[signal.name] for signal in outputs))
    first_guess = dynamics.first_guess(command, loads, list(plant.parameters.values()))
    functions = [
        rosenbrock_step(dynamics),
        function("plant_outputs", [state, command, loads], [published]),
        function("plant_lagged", [state], [dynamics.lagged(state)]),
        function("plant_first_guess", [command, loads], [first_guess]),
    ]
    generator = ca.CodeGenerator("equations")
    for each in functions:
        generator.add(each)
    work = max(max(each.sz_w(), each.sz_iw()) for each in functions)
    sizes = driver_sizes(dynamics, sensitivities=False) | {"WORK": work}
    return render("fmu_equations.h", sizes=sizes, code=portable_code(generator))
