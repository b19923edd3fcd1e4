"""One run, set up for closed_loop.c, and its trace afterwards."""

import ctypes
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.drive_signals import COUNTS, DriveFunction, DriveInputs, DriveOutputs, Tuning
from swashplate.plant.machine import Machine
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CALIBRATE, PARKING_BRAKE
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.sensors import Sensors
from swashplate.plant.signals import (
    KEY_ON,
    STATE_LOST,
    Actuation,
    Command,
    Controller,
    Measurement,
    Mode,
    Readings,
    Status,
    signals_of,
)
from swashplate.plant.simulate.compiled import start_runs
from swashplate.plant.simulate.piecewise import Piecewise, sample_times
from swashplate.plant.simulate.trim import OperatingPoint
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.valves import COILS
from swashplate.plant.vehicle.vehicle import Vehicle

from .cab import as_wired, control_columns, end_stops_in, no_drive_function, tuning_in, valves_in
from .compiled_loop import ENDINGS, Compiled, InputFaultStruct, LoopStruct, RestartCall, StepCall
from .input_faults import EFFECTS, input_faults
from .run_table import GROUPS, ROWS, RunTable, rows_of
from .trace import NOT_A_NUMBER, SENSED, STALLED, Failure, Operation, Records, Trace, as_record

Advance = Callable[[float], None]  # told what share of a long job is done
_CAUSES = {
    "STALLED": STALLED,
    "DIVERGED": "the plant diverged",
    "NOT_A_NUMBER": NOT_A_NUMBER,
}
_SAMPLES_PER_REPORT = 64


class ControllerLost(Exception):
    """Raised by a controller's `step` to end the run, and keep its trace so far."""


def unwatched(_share: float) -> None:
    """For callers that show no progress."""


class Recording(NamedTuple):
    """In place of a controller: its outputs in every sample, by name, whatever it would measure."""

    outputs: dict[str, Array]
    tuning: Tuning


AnyController = Controller | DriveFunction | Recording


def _demands(scenario: Scenario, times: Array, loads: dict[str, Array]) -> dict[str, Array | float]:
    """The part of a measurement that no sensor of the plant gives. A load that the plant lacks is zero."""
    by_speed = scenario.speed_reference
    return {
        "ratio_ref": scenario.reference.at(times)[:, 0],
        "speed_ref_kmh": by_speed.at(times)[:, 0] if by_speed else 0.0,
        "by_speed": float(by_speed is not None),
        "engine_demand_rpm": loads.get(ENGINE_DEMAND, 0.0),
        "oil_temperature_c": loads.get(TEMPERATURE, 0.0),
        "eco": (scenario.switch(switches.ECO, times) > 0).astype(float),
    }


def _at_rest(point: OperatingPoint, sensors: Sensors, given: dict[str, Array | float]) -> Measurement:
    """Without noise, as if averaged over the time before the run. `given` are its `_demands`."""
    readings = point.readings._replace(pressure_bar=point.readings.pressure_bar + sensors.pressure_offset_bar)
    first = {name: np.ravel(column)[0] for name, column in given.items()} | sensors.as_fitted(readings)._asdict()
    first["pressure_bar"] = readings.pressure_bar  # With no sensor, an estimate would have settled there.
    return as_record(Measurement, [float(first.get(name, 0)) for name in Measurement._fields])


class Run:
    """Everything that the C points into lives as long as this does."""

    def __init__(self, machine: Machine, period_s: float, scenario: Scenario, point: OperatingPoint) -> None:
        self.scenario, self.point, self._machine = scenario, point, machine
        self._times = times = sample_times(scenario.duration_s, period_s)
        self._operated = bool(scenario.controls)
        self.loads = _without_the_brake(scenario.loads, machine) if self._operated else scenario.loads
        self._load_table = np.ascontiguousarray(self.loads.at(times).T)
        self._loads = dict(zip(machine.plant.loads, self._load_table, strict=True))
        self._table, self._states = RunTable(len(times)), np.empty((len(times), len(point.state)))
        self._kept = list[object]()
        self._error: BaseException | None = None
        self._tuning: Tuning = {}
        self._codes: Any = {}
        self.plant_run = start_runs([point.plant], point.state, [self.loads])
        self.struct = LoopStruct(
            table=self._table.values.ctypes.data,
            states=self._states.ctypes.data,
            samples=len(times),
            sample=-1,
            period_s=period_s,
            operated=self._operated,
        )
        self._connect_plant()
        self._connect_sensors()
        self._inject_faults()
        if self._operated:
            self._connect_controls()

    def _address(self, array: Array) -> int:
        self._kept.append(array)
        return array.ctypes.data

    @cached_property
    def _sheet(self) -> DataSheet:
        assert isinstance(self._machine, Vehicle)
        return self._machine.sheet_with(self.scenario.parameters)

    def _connect_plant(self) -> None:
        struct, plant, state = self.struct, self.point.plant, self.point.state
        for name in ("readings", "lagged"):
            self.plant_run[name] = plant.dynamics.evaluators[name](state)[0]
        fields: Any = self.plant_run.dtype.fields
        start = self.plant_run.ctypes.data
        for name in ("state", "readings", "peak_pressure", "diverged"):
            setattr(struct, name, start + fields[name][1])
        struct.state_count, struct.stall_rpm = len(state), plant.stall_rpm
        struct.pump_max_cc = plant.actuators.pump_cc.high
        struct.powered_motor_cc, struct.unpowered_motor_cc = plant.actuators.motor_cc
        struct.delay_samples = self.scenario.delay_samples
        struct.command[:] = struct.first_command[:] = list(self.point.actuation)
        if isinstance(self._machine, Vehicle):
            loads, body_speed = list(plant.loads), plant.dynamics.states.index("body_speed")
            struct.body_speed = struct.state + state.itemsize * body_speed
            for name in (PARKING_BRAKE, "drawbar_kn"):
                setattr(struct, f"added_{name}", start + fields["added_loads"][1] + state.itemsize * loads.index(name))
            struct.unpowered_motor_cc, struct.powered_motor_cc = self._sheet.valves.motor_ends(plant.actuators.motor_cc)
            struct.metres_per_radian = self._sheet.vehicle.metres_per_radian
            struct.speed_m_s = state[body_speed] * struct.metres_per_radian
            struct.position_m = -struct.speed_m_s * struct.period_s  # so that it is 0 in the first sample
            struct.parking_step = struct.period_s / self._sheet.valves.parking_brake_s
            struct.parking_travel = self._operated or self.scenario.starts_parked
            self._table.write("PLANT", {PARKING_BRAKE: self._loads[PARKING_BRAKE]})

    def _connect_sensors(self) -> None:
        sensors, samples = self._machine.sensors_with(self.scenario.parameters), len(self._times)
        for name in ("pressure_step_bar", "speed_step_rpm", "lowest_speed_rpm"):
            setattr(self.struct, name, getattr(sensors, name))
        self.struct.has_pressure, self.struct.has_direction = bool(sensors.pressure), bool(sensors.direction)
        self._table.write("NOISE", Readings(*self.scenario.sensor_noise(sensors, samples).T)._asdict())
        self._demands = _demands(self.scenario, self._times, self._loads)
        self._table.write("IN", self._demands | dict.fromkeys(COUNTS, np.arange(1.0, samples + 1)))
        self._at_rest = _at_rest(self.point, sensors, self._demands)
        self.struct.last_inputs[: len(Measurement._fields)] = list(self._at_rest)

    def _inject_faults(self) -> None:
        faults = []
        for name in self.scenario.switches:
            sizes = np.ascontiguousarray(self.scenario.switch(name, self._times))
            if name in ROWS["SWITCH"]:
                self._table.write("SWITCH", {name: sizes})
            for signal, effect, constant in input_faults(name, self._machine, self._operated):
                faults.append(
                    InputFaultStruct(ROWS["IN"][signal], EFFECTS.index(effect), constant, self._address(sizes))
                )
        self._faults = (InputFaultStruct * len(faults))(*faults)
        self.struct.faults, self.struct.fault_count = ctypes.addressof(self._faults), len(faults)
        if switches.ECU_AWAY in self.scenario.switches:
            # The parking brake is sprung, and so holds with no current.
            off = {"motor_cc": self.struct.unpowered_motor_cc, "mode": Mode.STOPPED, "status": Status.POWERED_UP}
            off |= {"parking_brake_request": 1, "apply_parking_brake": 1}
            self._table.write("OUT", off, self.scenario.switch(switches.ECU_AWAY, self._times) != 0)

    def _connect_controls(self) -> None:
        scenario, struct = self.scenario, self.struct
        self._controls = control_columns(scenario, self._times, self._loads)
        self._table.write(
            "IN", as_wired(self._controls, self._loads) | {CALIBRATE: scenario.switch(CALIBRATE, self._times)}
        )
        self._table.write("CAB", {name: self._controls[name] for name in ("direction", "drive_pedal_pct")})
        struct.route, struct.legs = self._address(np.array(scenario.route, float)), len(scenario.route)
        struct.route_start = round(scenario.route_start_s / struct.period_s)

    def connect(self, controller: AnyController, progress: Advance = unwatched) -> None:
        """Start the controller, and have the loop step it."""
        self._tuning = getattr(controller, "tuning", {})
        if self._operated:
            if not self._tuning:
                raise no_drive_function(self.scenario)
            self._tuning = tuning_in(self.scenario, self._tuning)
            valves = valves_in(self.scenario, self._sheet.valves, self._tuning)
            self.struct.coils[:] = [current_ma for coil in COILS for current_ma in valves.of(coil)]
            self.struct.deadband = self._sheet.swash.deadband_pct / 100
            self._wire_pedals(end_stops_in(self.scenario, self._tuning))
        self._lay_out("output", "OUT", _fields(*((DriveOutputs, Command) if self._operated else (Command,))))
        if isinstance(controller, Recording):
            self._table.write("OUT", controller.outputs)
            return
        self._controller = cast(Any, controller)
        if self._operated:
            self._controller.switch_on(self._tuning, False)
        else:
            self._controller.reset(self._at_rest, Command(*self.point.actuation))
        self._progress = progress
        if self.scenario.faults:
            self.struct.call_restart = RestartCall(self._guarded(self._restart))
        if isinstance(controller, Compiled) and (step := controller.compiled_step(self._operated)):
            self.struct.compiled_step, self.struct.controller, self._codes = step.function, step.state, step.codes
            self._lay_out("input", "IN", step.inputs)
            self._lay_out("output", "OUT", step.outputs)
            self._table.write("OUT", _lacking(step.outputs))
        else:
            self.struct.call_step = StepCall(self._guarded(self._drive if self._operated else self._step))

    def _wire_pedals(self, read_pct: dict[str, float]) -> None:
        drive, inch = (
            (read_pct[f"{each}_released_pct"], read_pct[f"{each}_pressed_pct"]) for each in ("drive", "inch")
        )
        self.struct.released_pct, self.struct.pedal_scale = drive[0], (drive[1] - drive[0]) / 100
        self._table.write(
            "IN", {"inch_pedal_pct": inch[0] + (inch[1] - inch[0]) / 100 * self._controls["inch_pedal_pct"]}
        )

    def _lay_out(self, side: str, group: str, fields: tuple[tuple[str, bool], ...]) -> None:
        setattr(self.struct, f"{side}s", _layout(group, fields).ctypes.data)
        setattr(self.struct, f"{side}_count", len(fields))

    def _guarded(self, call: Callable[..., None]) -> Callable[..., bool]:
        """An exception cannot pass through the C, so `trace` raises it."""

        def guarded(*arguments: int) -> bool:
            try:
                call(*arguments)
            except BaseException as error:
                self._error = error
                return False
            return True

        return guarded

    def _restart(self, sample: int, kept: int) -> None:
        if self._operated:
            self._controller.switch_on(self._tuning, bool(kept))
        else:
            last = self._table.values[_ACTUATION, sample - 1].tolist()
            self._controller.reset(KEY_ON, Command(*last) if kept else STATE_LOST)

    def _step(self, sample: int) -> None:
        column = self._table.values[:, sample]
        column[_COMMAND] = self._controller.step(as_record(Measurement, column[_MEASUREMENT].tolist()))
        self._report(sample)

    def _drive(self, sample: int) -> None:
        column = self._table.values[:, sample]
        inputs = as_record(DriveInputs, column[_DRIVE_INPUTS].tolist())
        column[_DRIVE_OUTPUTS], column[_COMMAND] = self._controller.drive(inputs)
        self._report(sample)

    def _report(self, sample: int) -> None:
        if sample % _SAMPLES_PER_REPORT == 0:
            self._progress(sample / len(self._times))

    def trace(self) -> Trace:
        """The record of the run. Call it once the loop has ended."""
        ending, count = ENDINGS[self.struct.ending], self.struct.sample
        # The callbacks refer to this run, which would otherwise wait for the garbage collector with its table.
        self.struct.call_step, self.struct.call_restart = StepCall(), RestartCall()
        if ending == "BROKEN_OFF" and not isinstance(self._error, ControllerLost):
            raise self._error or KeyboardInterrupt  # which alone can come before a callback's `try`
        cause = str(self._error) if self._error else _CAUSES.get(ending)
        failure = Failure(cause, round(count * self.struct.period_s, 9)) if cause else None
        given = self._table.read("IN", GROUPS["IN"], count)
        columns = self._columns(given, count)
        operation = None
        if self._operated:
            outputs = self._table.read("OUT", DriveOutputs._fields, count)
            columns |= self._from_the_cab(outputs, count)
            operation = Operation(self._tuning, Records(DriveInputs, given), Records(DriveOutputs, outputs))
        return Trace(columns, Records(Measurement, given), failure, operation, self._tuning)

    def _columns(self, given: dict[str, Array], count: int) -> dict[str, Array]:
        table = self._table
        true, issued = table.read("TRUE", Readings._fields, count), table.read("OUT", Command._fields, count)
        for name, codes in self._codes.items():
            issued[name] = np.array([codes[code] for code in issued[name].tolist()], float)
        loads, worked = (
            {name: each[:count] for name, each in self._loads.items()},
            table.read("PLANT", GROUPS["PLANT"], count),
        )
        if isinstance(self._machine, Vehicle):
            loads[PARKING_BRAKE][:] = worked[PARKING_BRAKE]
            loads["drawbar_kn"] += worked["pile_kn"]
        actuations = table.values[_VALVES, :count].T
        references = ("ratio_ref", "speed_ref_kmh") if self.scenario.speed_reference else ("ratio_ref",)
        asked = {name: cast(Array, self._demands[name])[:count] for name in references}
        return {
            "time_s": self._times[:count],
            "ratio_ref": asked["ratio_ref"],
            "ratio": true["motor_rpm"] / true["pump_rpm"],
            **true,
            **issued,
            **asked,
            **loads,
            **self.point.plant.outputs(self._states[:count], actuations, self._load_table[:, :count].T),
            **{name: given[reading] for name, reading in zip(SENSED, Readings._fields, strict=True)},
            "peak_pressure_bar": worked["peak_pressure_bar"],
        }

    def _from_the_cab(self, outputs: dict[str, Array], count: int) -> dict[str, Array]:
        """The columns of the controls and the drive function, which replace any others of the same names."""
        controls = {name: column[:count] for name, column in self._controls.items()}
        motor_rpm, engine_rpm = outputs["speed_ref_kmh"] * self._sheet.vehicle.rpm_per_kmh, outputs[ENGINE_DEMAND]
        ratio = np.divide(motor_rpm, engine_rpm, out=np.zeros(count), where=engine_rpm != 0)
        return controls | self._table.read("CAB", GROUPS["CAB"], count) | outputs | {"ratio_ref": ratio}


_MEASUREMENT, _DRIVE_INPUTS = (np.array(rows_of("IN", each)) for each in (Measurement, DriveInputs))
_COMMAND, _DRIVE_OUTPUTS, _ACTUATION = (np.array(rows_of("OUT", each)) for each in (Command, DriveOutputs, Actuation))
_VALVES = np.array(rows_of("VALVE", Actuation))


@cache
def _fields(*records: type[NamedTuple]) -> tuple[tuple[str, bool], ...]:
    return tuple((name, signal.is_integer) for record in records for name, signal in signals_of(record).items())


@cache
def _lacking(outputs: tuple[tuple[str, bool], ...]) -> dict[str, float]:
    """The outputs that an earlier build does not have, with their defaults."""
    return {name: value for name, value in Command._field_defaults.items() if value and name not in dict(outputs)}


@cache
def _layout(group: str, fields: tuple[tuple[str, bool], ...]) -> Array:
    """An array of the C's `field`. The cache keeps it alive."""
    return np.array([(ROWS[group][name], is_integer) for name, is_integer in fields], np.int64)


def _without_the_brake(loads: Piecewise, machine: Machine) -> Piecewise:
    """The drive function alone works the parking brake."""
    values = loads.values.copy()
    machine.plant.named_loads(values)[PARKING_BRAKE][:] = 0
    return Piecewise(loads.starts, values, loads.slopes)
