"""Where design and training differ between the kinds of machine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from swashplate.common.units import Array, Value
from swashplate.controller.laws.ann import Watched
from swashplate.controller.laws.network import Scaling
from swashplate.controller.parameters.envelope import Envelope, RigEnvelope, VehicleEnvelope
from swashplate.controller.parameters.observer import reaction_s
from swashplate.plant.machine import Kind
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.families import Families
from swashplate.plant.vehicle.vehicle import Vehicle

from .curriculum import Curriculum, VehicleCurriculum

# The defaults of the project file that differ from the rig's. On a vehicle the ramps do the gentle work, and each
# step of training costs more, while the envelope leaves less to learn.
DEFAULT_SETTINGS: Mapping[Kind, Mapping[str, object]] = {
    "rig": {},
    "vehicle": {
        "mpc": {
            "models": 8,
            "horizon_s": 1.25,
            "move_weight": 10.0,
            "schedule_weight": 3.0,
            "disturbance_gain": 15.0,
            "approach_pct": 7.0,
            "approach_time_s": 0.8,
        },
        "training": {"hidden_units": [10, 6], "closed_loop_steps": 200},
    },
}


class Durations(NamedTuple):
    episode_s: float  # of a training scenario
    window_s: float  # of an episode, that one gradient is taken through
    pi_trial_s: float
    ringing_s: float  # a swinging pole costs nothing if it loses 2 % of its amplitude in this time
    recent_s: float  # for which the net remembers a change of the reference, so that it can ease in after one


class Balance(NamedTuple):
    """How much error, as a share of the top ratio, each other residual is worth at a priority of 1."""

    overshoot: float
    off_schedule: float
    movement: float
    free_overshoot: float  # the share of a step that costs nothing


class Cloning(NamedTuple):
    """What keeps a net from fitting its teacher with large gains that cancel, on inputs that move together."""

    dither: float  # on the commands, as a share of the net's output scale: it moves the inputs apart
    weight_decay: float  # on the sum of the squared weights, beside the mean square error
    ignored: tuple[str, ...] = ()  # inputs


class Strains(NamedTuple):
    """Under which the loop should still be damped, at each of some operating points."""

    references: Array
    delay_samples: Array
    gains: Array  # on the plant's
    pressure_gains: Array  # of its sensor
    changes: Array  # a `Watched` for each: in a sample, amid a swing


class PiSchedule(NamedTuple):
    """See PiParameters."""

    lag_s: float
    per_knee: float
    per_pause: float


class Recipe(ABC):
    durations: ClassVar[Durations]
    balance: ClassVar[Balance]
    cloning: ClassVar[Cloning]
    windows_per_step: ClassVar[int]  # of closed-loop training; an even number
    accepted_pi_overshoot_pct: ClassVar[float]
    error_limit: ClassVar[float]  # of the top ratio
    excess_ki_per_s: ClassVar[float]  # on the error beyond that
    noise_margin: ClassVar[float]
    reference_share: ClassVar[float]  # of the reference's change, that a command follows by itself
    mirror_share: ClassVar[float]  # see AnnParameters
    uncertain_points: ClassVar[int]  # beside the described ones, at which a net must have its margins to be chosen
    linear_points: ClassVar[int]  # the same, for pi and the MPC
    detunings: ClassVar[int]  # how often the net's output may be scaled down, to give it its margins
    pole_cost: ClassVar[float]  # how much error, as a share of the top ratio, a pole's excess radius is worth
    outer_integral: ClassVar[bool]  # If not, the net is its own, and the slow poles are its to place too.
    families: Families
    envelope: Envelope

    @property
    def top_ratio(self) -> float:
        return self.families.conditions.top_ratio

    @property
    @abstractmethod
    def curriculum(self) -> Curriculum: ...

    @property
    @abstractmethod
    def weight_decay(self) -> float:
        """Through the closed loop, beside the mean cost of a sample."""

    @property
    @abstractmethod
    def lead_s(self) -> float:
        """How far ahead of a ramp the MPC aims."""

    @property
    @abstractmethod
    def pi_schedule(self) -> PiSchedule: ...

    @abstractmethod
    def model_ratios(self, evenly_spread: Array) -> Array:
        """Where the MPC's models lie."""

    @abstractmethod
    def disturbance_matrix(self, c: Array, steady_gain: Array, by_load: Mapping[str, Array]) -> Array:
        """How the three constant disturbances of an MPC's model enter its state."""

    @abstractmethod
    def in_qp_variables(self, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """From a cost in the planned manipulated variables."""

    @property
    @abstractmethod
    def output_scaling(self) -> Scaling:
        """Of the net."""

    @abstractmethod
    def tracking_residual(self, error: Value) -> Value: ...

    @abstractmethod
    def movement_residual(self, change: Value, last_change: Value, calm: Value) -> Value: ...

    @abstractmethod
    def pole_conditions(self, ratios: Array, delay_samples: float, random: np.random.Generator) -> Strains: ...


@dataclass(frozen=True, eq=False)
class RigRecipe(Recipe):
    families: Families
    envelope: RigEnvelope

    durations = Durations(episode_s=60.0, window_s=6.0, pi_trial_s=200.0, ringing_s=0.1, recent_s=4.0)
    balance = Balance(overshoot=5.0, off_schedule=0.155, movement=0.22, free_overshoot=0.03)
    cloning = Cloning(dither=0.0, weight_decay=0.0)
    windows_per_step = 128
    accepted_pi_overshoot_pct = np.inf  # Without ramps, no gains tame it.
    error_limit = 0.45
    excess_ki_per_s = 0.0
    noise_margin = 1.6
    reference_share = 0.0
    mirror_share = 0.0
    uncertain_points = 0
    linear_points = 0
    detunings = 0
    pole_cost = 3.0
    outer_integral = True
    _CALM_MOVEMENT = 12

    @property
    def curriculum(self) -> Curriculum:
        return Curriculum(self.families)

    @property
    def weight_decay(self) -> float:
        return 0.0

    @property
    def lead_s(self) -> float:
        return 0.0

    @property
    def pi_schedule(self) -> PiSchedule:
        return PiSchedule(lag_s=0.0, per_knee=0.0, per_pause=0.0)

    def model_ratios(self, evenly_spread: Array) -> Array:
        return evenly_spread

    def disturbance_matrix(self, c: Array, steady_gain: Array, by_load: Mapping[str, Array]) -> Array:
        """Along the measured outputs."""
        return np.linalg.pinv(c).astype(float)

    def in_qp_variables(self, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        return gradient, hessian

    @property
    def output_scaling(self) -> Scaling:
        allocation = self.envelope.allocation
        return Scaling((allocation.low + allocation.high) / 2, allocation.high / 2)

    def tracking_residual(self, error: Value) -> Value:
        return error

    def movement_residual(self, change: Value, last_change: Value, calm: Value) -> Value:
        """Two displacements can circle slowly and hardly move the ratio. So once all is calm, moving costs more."""
        return change * (1 + self._CALM_MOVEMENT * calm)

    def pole_conditions(self, ratios: Array, delay_samples: float, random: np.random.Generator) -> Strains:
        ones = np.ones(len(ratios))
        return Strains(ratios, delay_samples * ones, ones, ones, np.zeros((len(ratios), len(Watched._fields))))


@dataclass(frozen=True, eq=False)
class VehicleRecipe(Recipe):
    families: Families
    envelope: VehicleEnvelope
    vehicle: Vehicle

    durations = Durations(episode_s=30.0, window_s=6.0, pi_trial_s=100.0, ringing_s=0.05, recent_s=0.5)
    balance = Balance(overshoot=16.0, off_schedule=0.0, movement=3.0, free_overshoot=0.01)
    # A limit or the lever takes these where training has not been, and the net's gains must not change with them.
    # With its own last change, it learns a filter that a rate limit makes swing.
    _LIMITED_INPUTS = (
        "last_displacement_ratio",
        "pump_speed_change_rpm",
        "last_change",
        "least_change",
        "greatest_change",
    )
    cloning = Cloning(dither=0.1, weight_decay=1e-3, ignored=_LIMITED_INPUTS)
    windows_per_step = 64
    _WEIGHT_DECAYS, _INERTIA_RATIOS = (1.5e-5, 6e-5), (1.0, 4.0)  # the vehicle's over the engine's, at the top ratio
    accepted_pi_overshoot_pct = 10.0
    error_limit = 0.08  # Larger errors are too rare to learn from.
    excess_ki_per_s = 2.0
    noise_margin = 0.0  # Its mass smooths the loads' noise, and its ramps would pass for it.
    reference_share = 1.0  # The ramp alone drives it well, so that feedback can be gentle.
    mirror_share = 0.5  # Its outputs are summed up, so neither a bias nor rectified noise may be in them.
    _DISTURBANCE_PACE = (1, 4, 4)  # how fast each changes: leakage, the ground, the engine's lever
    _CLEAR_OF_NEUTRAL = 0.04  # of the top ratio; nearer, a vehicle sticks, and its linear model hardly moves
    _SMALL_ERROR, _SMALL_ERROR_WEIGHT = 0.02, 3  # of the top ratio
    _OFF_REFERENCE = 0.02  # of the top ratio
    _PAUSING_SHARE = 0.25  # of the acceleration, at which pi's integral action is halved
    _LEAD_S = 0.12  # part of what it lags behind a ramp: all of that would overshoot at the end
    _SWINGING_RAMPS, _SWINGING_SHARE = 3.0, 0.1  # in a sample: of the ramp's step, and of the relief pressure
    _MISREAD_SHARE = 0.25
    _SPARE_GAIN = 2.0  # 6 dB: the gain margin that is asked for, and some for the points that are not tried
    uncertain_points = 40
    linear_points = 200
    detunings = 6
    pole_cost = 6.0
    outer_integral = False

    @property
    def curriculum(self) -> Curriculum:
        return VehicleCurriculum(self.families, self.vehicle.sheet)

    @property
    def weight_decay(self) -> float:
        """A vehicle that can drive its engine meets limits that training has not, and needs a more linear net."""
        sheet = self.vehicle.sheet
        inertia_ratio = sheet.vehicle.inertia * self.top_ratio**2 / sheet.engine.inertia
        return float(np.interp(inertia_ratio, self._INERTIA_RATIOS, self._WEIGHT_DECAYS))

    @property
    def lead_s(self) -> float:
        return self._LEAD_S

    @property
    def pi_schedule(self) -> PiSchedule:
        lag_s = reaction_s(self.vehicle.sheet, self.envelope.sample_time_s)
        lag_rpm = self.envelope.ramp.acceleration_rpm * lag_s / self.envelope.sample_time_s
        pause = self._PAUSING_SHARE * lag_rpm / self.vehicle.sheet.engine.rated_rpm
        return PiSchedule(lag_s, per_knee=1 / self.vehicle.plant.actuators.knee, per_pause=1 / pause)

    def model_ratios(self, evenly_spread: Array) -> Array:
        return np.copysign(np.maximum(np.abs(evenly_spread), self._CLEAR_OF_NEUTRAL * self.top_ratio), evenly_spread)

    def disturbance_matrix(self, c: Array, steady_gain: Array, by_load: Mapping[str, Array]) -> Array:
        """What really disturbs a vehicle, each sized by what it does in the steady state."""
        leakage, *_ = np.linalg.pinv(c).T  # along the pressure
        matrix = np.column_stack([leakage, by_load["slope_pct"], by_load[ENGINE_DEMAND]])
        matrix *= self._DISTURBANCE_PACE / np.linalg.norm(c @ steady_gain @ matrix, axis=0)
        return matrix

    def in_qp_variables(self, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """The plan is the last command, which is the gradient's last column, plus the running sum of the changes."""
        running_sum, shifted = np.tri(len(hessian)), gradient.copy()
        shifted[:, -1] += hessian.sum(axis=1)
        return running_sum.T @ shifted, running_sum.T @ hessian @ running_sum

    @property
    def output_scaling(self) -> Scaling:
        step = self.envelope.ramp.acceleration_rpm / self.vehicle.sheet.engine.rated_rpm
        return Scaling(np.zeros(1), np.array([step]))

    def tracking_residual(self, error: Value) -> Value:
        """Large errors are the ramps' doing, and would drown the small ones that the net can mend."""
        size = error / (self._SMALL_ERROR * self.top_ratio)
        return self._SMALL_ERROR_WEIGHT * error / (1 + size**2) ** 0.25

    def movement_residual(self, change: Value, last_change: Value, calm: Value) -> Value:
        """The ramps need large moves; what wears the actuator is their changing."""
        return change - last_change

    def pole_conditions(self, ratios: Array, delay_samples: float, random: np.random.Generator) -> Strains:
        # Play leaves a vehicle off its reference, so the net must be gentle there too.
        references = ratios + self._OFF_REFERENCE * self.top_ratio * random.uniform(-1, 1, len(ratios))
        # The oil rings so fast that a net which damps it at one delay can excite it at a shorter one.
        lateness = np.clip(random.uniform(-0.75, 1.75, len(ratios)), 0, 1)
        # No check finds a pressure that reads with the wrong sign, so the net must not depend on it.
        misread = random.random(len(ratios)) < self._MISREAD_SHARE
        gains = np.where(misread, 1.0, self._SPARE_GAIN ** (1 - lateness / 2))
        # Or the net would learn small gains at rest, where they are checked, and large ones in a swing.
        (ramp_step,), relief_bar = self.output_scaling.spread, self.vehicle.sheet.hydraulics.relief_bar
        largest = Watched(self._SWINGING_RAMPS * ramp_step, self._SWINGING_SHARE * relief_bar, 0.0)
        amplitudes = np.clip(random.uniform(-1, 1, (len(ratios), 1)), 0, 1)
        changes = amplitudes * random.uniform(-1, 1, (len(ratios), len(largest))) * largest
        return Strains(references, delay_samples * lateness, gains, np.where(misread, -1.0, 1.0), changes)


def recipe_for(families: Families, envelope: Envelope) -> Recipe:
    if isinstance(envelope, RigEnvelope):
        return RigRecipe(families, envelope)
    assert isinstance(families.machine, Vehicle)
    return VehicleRecipe(families, envelope, families.machine)
