"""What a controller is told in a scenario: the demand, the sensors' readings, and any faults injected into them."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from swashplate.common.settings import with_numbers
from swashplate.common.units import Array
from swashplate.plant.machine import Machine
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, Plant
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.sensors import Sensors
from swashplate.plant.signals import Measurement, Readings

_FROZEN = {
    switches.STALE: ("pressure_bar", "pump_rpm", "motor_rpm", "sensor_count"),
    switches.LINK: ("ratio_ref", "speed_ref_kmh", "engine_demand_rpm", "demand_count"),
}


def load_column(plant: Plant, scenario: Scenario, name: str, times: Array) -> Array:
    """Zero on a plant that has no such load."""
    column: Array = plant.named_loads(scenario.loads.at(times)).get(name, np.zeros(len(times)))
    return column


def sensors_in(machine: Machine, scenario: Scenario) -> Sensors:
    sensors: Sensors = with_numbers(machine.sensors, scenario.parameters, ("sensors",))
    return sensors


class Instruments:
    def __init__(self, machine: Machine, scenario: Scenario, times: Array) -> None:
        self._sensors = sensors_in(machine, scenario)
        self._noise = list(map(Readings._make, scenario.sensor_noise(self._sensors, len(times)).tolist()))
        demands = [
            scenario.reference.at(times)[:, 0],
            *(load_column(machine.plant, scenario, name, times) for name in (ENGINE_DEMAND, TEMPERATURE)),
            scenario.speed_reference.at(times)[:, 0] if scenario.speed_reference else np.zeros(len(times)),
        ]
        self._demands = np.column_stack(demands).tolist()
        self._by_speed = int(scenario.speed_reference is not None)
        self._eco = (scenario.switch(switches.ECO, times) > 0).astype(int).tolist()
        self._faults: dict[int, dict[str, float]] = defaultdict(dict)
        for name in scenario.faults:
            values = scenario.switch(name, times)
            for sample in np.flatnonzero(values).tolist():
                self._faults[sample][name] = float(values[sample])
        self._fixed = {
            "fault_nan": {"pressure_bar": math.nan},
            "fault_out_of_range": {"pump_rpm": 1e6},
            "fault_implausible": {"motor_rpm": 0.0},
            "fault_overpressure": {"pressure_bar": 1.5 * machine.ratings.relief_bar},
        }
        self._dropped_pct: dict[str, float] = defaultdict(float)

    def at_rest(self, true: Readings) -> Measurement:
        """Without noise, as if averaged over the time before the run."""
        offset = true._replace(pressure_bar=true.pressure_bar + self._sensors.pressure_offset_bar)
        self._last = self._record(0, offset, count=0)
        return self._last

    def faults(self, sample: int) -> dict[str, float]:
        return self._faults.get(sample) or {}

    def read(self, sample: int, lagged: Readings) -> Measurement:
        measurement = self._record(sample, self._sensors.read(lagged, self._noise[sample]), count=sample + 1)
        for name, value in self.faults(sample).items():
            measurement = measurement._replace(**self._effect(name, value, measurement))
        self._last = measurement
        return measurement

    def _record(self, sample: int, readings: Readings, count: int) -> Measurement:
        ratio, engine_rpm, temperature, speed = self._demands[sample]
        return Measurement(
            ratio_ref=ratio,
            pressure_bar=readings.pressure_bar,
            pump_rpm=readings.pump_rpm,
            motor_rpm=readings.motor_rpm,
            engine_demand_rpm=engine_rpm,
            oil_temperature_c=temperature,
            speed_ref_kmh=speed,
            by_speed=self._by_speed,
            eco=self._eco[sample],
            sensor_count=count,
            demand_count=count,
        )

    def _effect(self, fault: str, value: float, good: Measurement) -> dict[str, Any]:
        if fault in _FROZEN:
            return {name: getattr(self._last, name) for name in _FROZEN[fault]}
        if fault not in switches.SENSOR_FAULTS:
            return self._fixed.get(fault, {})
        sensor, kind = switches.SENSOR_FAULTS[fault]
        signal = switches.SENSORS[sensor].signal
        reading = getattr(good, signal)
        match kind:
            case "stuck":
                return {signal: getattr(self._last, signal)}
            case "zero":
                return {signal: 0.0}
            case "sign":
                return {signal: -reading}
            case "nan":
                return {signal: math.nan}
            case "scale":
                return {signal: reading * (1 + value / 100)}
            case "offset":
                return {signal: reading + value}
            case "dropout":
                return {signal: 0.0} if self._drops_out(fault, value) else {}

    def _drops_out(self, fault: str, share_pct: float) -> bool:
        """As evenly as the share allows."""
        drops, self._dropped_pct[fault] = divmod(self._dropped_pct[fault] + share_pct, 100)
        return drops > 0
