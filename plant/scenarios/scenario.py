"""A scenario: what is asked of a machine, what acts on it, and how it differs from its design."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import NamedTuple

import numpy as np

from swashplate.common.files import digest
from swashplate.common.units import Array
from swashplate.plant.sensors import Sensors
from swashplate.plant.simulate.piecewise import Piecewise

LONGEST_S = 7200.0


class Leg(NamedTuple):
    """One leg of a route. Its distance counts from where the vehicle turned round."""

    direction: int
    pedal_pct: float
    distance_m: float


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    duration_s: float
    reference: Piecewise  # of the ratio
    loads: Piecewise
    first_loads: Array  # the run starts in equilibrium under these
    parameters: Mapping[str, float] = field(default_factory=dict)  # of the plant, where they differ from its design
    pressure_noise_bar: float = 0.0
    speed_noise_rpm: float = 0.0
    noise_seed: int = 0
    delay_samples: int = 0
    speed_reference: Piecewise | None = None  # in km/h; `reference` is then its ratio at the demanded engine speed
    switches: Mapping[str, Piecewise] = field(default_factory=dict)  # those of switches.py that are ever on
    limits: Mapping[str, float] = field(default_factory=dict)  # a vehicle's, where they are not its defaults
    own_limits: Sequence[str] = ()  # the keys of those that its file states, and that it must therefore exercise
    controls: Mapping[str, Piecewise] = field(default_factory=dict)  # those of controls.py, in place of a reference
    tuning_seed: int | None = None  # with one, the drive function has a random tuning, and not the project's
    starts_parked: bool = False  # in neutral on the parking brake, as one in the operator's controls always does
    route: Sequence[Leg] = ()  # the driver follows these in turn with lever and pedal, and then releases the pedal
    route_start_s: float = 0.0

    @property
    def first_ratio(self) -> float:
        return float(self.reference.values[0, 0])

    @property
    def faults(self) -> list[str]:
        return [name for name in self.switches if name.startswith("fault_")]

    def switch(self, name: str, times: Array) -> Array:
        return self.switches[name].at(times)[:, 0] if name in self.switches else np.zeros(len(times))

    def without(self, *switches: str) -> "Scenario":
        return replace(self, switches={name: each for name, each in self.switches.items() if name not in switches})

    def fingerprint(self) -> str:
        signals = filter(None, (self.reference, self.loads, self.speed_reference, *self.switches.values()))
        tables = [array.tobytes() for signal in (*signals, *self.controls.values()) for array in astuple(signal)]
        route = [repr((self.route_start_s, *self.route))] if self.route else []
        limits = repr(sorted(self.limits.items()))
        return digest(self.name, str(self.duration_s), *tables, *self.switches, limits, *route)

    def sensor_noise(self, sensors: Sensors, samples: int) -> Array:
        return sensors.noise(self.pressure_noise_bar, self.speed_noise_rpm, self.noise_seed, samples)


def from_breakpoints(name: str, times: Array, ratios: Array, loads: Array) -> Scenario:
    reference = Piecewise.through(times, ratios[:, None])
    ramped = Piecewise.through(times, loads)
    return Scenario(name, float(times[-1]), reference, ramped, first_loads=ramped.values[0])


def from_speeds(name: str, times: Array, speeds_kmh: Array, ratios: Array, loads: Array) -> Scenario:
    """`ratios` give those speeds at the demanded engine speed."""
    scenario = from_breakpoints(name, times, ratios, loads)
    return replace(scenario, speed_reference=Piecewise.through(times, speeds_kmh[:, None]))
