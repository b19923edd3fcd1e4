"""A vehicle's run in a vehicle engineer's terms. docs/qualification.md defines each figure."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import shift

from swashplate.common.settings import with_numbers
from swashplate.common.units import Array
from swashplate.controller.loop.trace import Trace
from swashplate.controller.parameters.situation import NEUTRAL_KMH
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, WEAR
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.capability import Capability
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

from .spells import Mask, age, earlier, falling_slowly, longest_spell, most, onsets, peak_to_peak, running_mean

CRAWL_KMH = 2.0
_WINDOW_S, _JERK_WINDOW_S = 0.5, 0.25
_REACTION_S = 1.0  # before a vehicle must begin to follow a falling demand
_LEISURELY_SHARE, _SPARE_SHARE = 0.25, 0.4  # of its limit, and of its spare force: how slowly it may then follow
_JOLT_M_S2, _JOLT_RINGS_S = 0.25, 2.0  # a change of the outside forces within a window, and how long it shakes the body
_SHAKING_S = 2.0  # the period of the slowest undulation: shaking adds nothing to the mean speed over this
_LIMP_HOME_SHARE = 0.5  # of the demand
_MISREAD_SHARE = 0.02  # of the engine's speed or of the relief pressure: more than a sound sensor's lag and noise
_HEAVY_SHARE = 0.25  # of the relief pressure: a load or a descent that is worth slowing down for at speed
_SETTLING_S, _ERROR_SHARE = 4.0, 0.05
_EASY_LOAD_SHARE, _EASY_SPEED_SHARE = 0.6, 0.85
_ROLLING_WINDOW_S = 10.0
_STANDING_KMH = 0.1
_SWING_WINDOW_S, _SWING_WINDOWS = 2.0, 3
_TORQUE_IN_HAND = 0.35  # of full load: a turbocharged engine that gives more has nothing for a sudden load
_THROWN_PER_S = 0.1  # of rated speed, or of peak torque
_SPINNING_KMH = 0.2  # as a mean over one of those windows: more than backlash and the tyres' twist explain
_UNDER_WAY_KMH = 2.0  # from the first of those windows to the last: a long ramp has its corners, and is no swing
_HOLDING_SHARE = 0.8  # of the engine's braking: on a descent that takes more, a controller knows that it must slow down
_BEYOND_LINGERS_S = 5.0


class Motion:
    """Speeds are the body's, in km/h. Masks and figures have a value for each sample."""

    def __init__(self, trace: Trace, scenario: Scenario, vehicle: Vehicle, period_s: float) -> None:
        self.trace, self.period_s, self.speed = trace, period_s, trace["speed_kmh"]
        self.sheet: DataSheet = with_numbers(vehicle.sheet, scenario.parameters)
        self._loads = {name: trace[name] for name in vehicle.plant.loads}
        self._parameters = scenario.parameters
        kmh_per_rpm = trace["ratio_ref"] / self.sheet.vehicle.rpm_per_kmh
        self.demand = trace.columns.get("speed_ref_kmh", kmh_per_rpm * trace["pump_rpm"])
        self._asked = trace.columns.get("speed_ref_kmh", trace["ratio_ref"])
        # By the lever, so that a stop begins in the same sample whatever the controller does to the engine.
        self.neutral = np.abs(trace.columns.get("speed_ref_kmh", kmh_per_rpm * trace[ENGINE_DEMAND])) < NEUTRAL_KMH
        self._able = self._capability(np.where(self.speed >= 0, 1, -1))

    def _capability(self, direction: NDArray[np.int64]) -> Capability:
        return Capability(
            self.sheet, self._loads | {"slope_pct": direction * self._loads["slope_pct"]}, self._parameters
        )

    def _able_in(self, sample: int) -> Capability:
        return Capability(self.sheet, {name: each[sample] for name, each in self._able.loads.items()}, self._parameters)

    def samples(self, duration_s: float) -> int:
        return max(round(duration_s / self.period_s), 1)

    def lasted(self, holding: Mask, duration_s: float) -> Mask:
        """Where it has held for this long, or since the run began."""
        return age(~holding) >= self.samples(duration_s)

    def _change(self, values: Array, duration_s: float) -> Array:
        """Its mean rate over the time just past."""
        samples = self.samples(duration_s)
        return (values - earlier(values, samples)) / (samples * self.period_s)

    @cached_property
    def _spare_braking_n(self) -> Array:
        return np.asarray(self._able.spare_braking_n(np.abs(self.speed)))

    @cached_property
    def beyond_braking(self) -> Mask:
        """On a descent that came on too fast for any controller to slow down for, and soon after it."""
        beyond = self._spare_braking_n < 0
        if not beyond.any():
            return beyond
        unavoidable = beyond & (self._able.spare_braking_n(self._ideal_kmh(int(beyond.argmax()))) < 0)
        return age(beyond) < self.samples(_BEYOND_LINGERS_S) if unavoidable.any() else unavoidable

    def _ideal_kmh(self, last_sample: int) -> Array:
        """The speed under a controller that brakes in full from the first sign of a steep descent to that sample."""
        ideal_kmh = np.abs(self.speed)
        slowing = False
        for sample in range(1, last_sample + 1):
            able, kmh = self._able_in(sample), ideal_kmh[sample - 1]
            slowing = slowing or -(able.uphill_n + able.resistance_n) > _HOLDING_SHARE * able.braking_n(kmh)
            if slowing:
                spare_m_s2 = min(able.spare_braking_n(kmh) / able.mass_kg, self.sheet.vehicle.max_deceleration_m_s2)
                ideal_kmh[sample:] = max(kmh - 3.6 * self.period_s * spare_m_s2, 0)
        return ideal_kmh

    @property
    def steep_descent(self) -> Mask:
        """One that takes nearly all of the engine's braking, or more."""
        pushing_n = -(self._able.uphill_n + self._able.resistance_n)
        return np.asarray(self.beyond_braking | (pushing_n > _HOLDING_SHARE * (self._spare_braking_n + pushing_n)))

    @cached_property
    def _calm(self) -> Mask:
        """Neither the ground, a pull nor a brake has jolted the body, and no brake is hard enough to."""
        able = self._capability(np.ones(len(self.speed), int))
        forces_n = able.uphill_n, able.resistance_n
        jolted = sum(peak_to_peak(each / able.mass_kg, self.samples(_WINDOW_S)) for each in forces_n) > _JOLT_M_S2
        braked = able.brakes_n / able.mass_kg > _JOLT_M_S2
        return self.lasted(~(jolted | braked), _JOLT_RINGS_S) & ~self.beyond_braking

    @cached_property
    def _ceilings(self) -> tuple[Array, Array]:
        """The demand forward and in reverse, falling as slowly as a vehicle may follow it, or until it has stopped."""
        stood = self.lasted(self.neutral & (np.abs(self.speed) < _STANDING_KMH), _REACTION_S)
        stopped = age(stood) < age(~self.neutral | self.beyond_braking)
        fastest = _LEISURELY_SHARE * self.sheet.vehicle.max_deceleration_m_s2
        falls = 3.6 * self.period_s * np.clip(_SPARE_SHARE * self._spare_braking_n / self._able.mass_kg, 0, fastest)

        def ceiling(way: int) -> Array:
            demand = np.maximum(way * self.demand, 0)
            demand = np.maximum(demand, way * self.speed * self.beyond_braking)
            followed = earlier(falling_slowly(demand, falls), self.samples(_REACTION_S))
            return np.maximum(demand, followed * ~stopped)

        return ceiling(1), ceiling(-1)

    @cached_property
    def _ceiling(self) -> Array:
        """The way that the vehicle moves."""
        return np.where(self.speed >= 0, *self._ceilings)

    @cached_property
    def should_stand(self) -> Mask:
        return self.lasted(np.maximum(*self._ceilings) < NEUTRAL_KMH, _REACTION_S) & ~self.beyond_braking

    @cached_property
    def _rolling_back(self) -> Mask:
        """Downhill, against the demand or with none."""
        return (self._ceiling < NEUTRAL_KMH) & (self.speed * self._loads["slope_pct"] < 0)

    @cached_property
    def _creep_kmh(self) -> Array:
        """Signed: how fast it rolls downhill with the pump in neutral."""
        return np.asarray(-np.sign(self._loads["slope_pct"]) * self._able.creep_kmh)

    def _unshaken(self, excess_kmh: Array) -> Array:
        """Outside forces swing the body about the speed that it is driven at, so while they do, the mean counts."""
        return np.where(self._calm, excess_kmh, running_mean(excess_kmh, self.samples(_SHAKING_S)))

    def _above_kmh(self, allowed_share: float) -> Array:
        """Either way. Creep down a hill, against the demand or with none, is judged as roll-back."""
        excesses = []
        for way, ceiling in zip((1, -1), self._ceilings, strict=True):
            creep_kmh = np.maximum(way * self._creep_kmh, 0) * (ceiling < NEUTRAL_KMH)
            excesses.append(self._unshaken(way * self.speed - (1 + allowed_share) * ceiling - creep_kmh))
        return np.maximum(*excesses)

    @property
    def too_fast(self) -> Mask:
        return self._above_kmh(_ERROR_SHARE) > _STANDING_KMH

    def above_demand_kmh(self, allowed_share: float) -> float | None:
        return most(self._above_kmh(allowed_share), ~self.beyond_braking)

    def crawl_above_demand_kmh(self) -> float | None:
        crawling = (self._ceiling >= NEUTRAL_KMH) & (self._ceiling <= CRAWL_KMH)
        return most(self._above_kmh(0), crawling & ~self.neutral & ~self.beyond_braking)

    def rms_error_kmh(self) -> float:
        return float(np.sqrt(np.mean((self.speed - self.demand) ** 2)))

    def _with_torque_in_hand(self, able: Capability) -> Capability:
        """Drag and working hydraulics count toward the engine's load too."""
        in_hand_nm = _TORQUE_IN_HAND * able.full_load_nm(self._loads[ENGINE_DEMAND])
        working_pct = self._loads["working_hydraulics_pct"] + 100 * in_hand_nm / self.sheet.engine.peak_torque_nm
        return able.under(working_hydraulics_pct=working_pct)

    @property
    def _engine_undisturbed(self) -> Mask:
        """Neither the lever nor the working hydraulics are being thrown: the speed must settle again after that."""
        lever = self._change(self._loads[ENGINE_DEMAND], _WINDOW_S) / self.sheet.engine.rated_rpm
        working = self._change(self._loads["working_hydraulics_pct"], _WINDOW_S) / 100
        return np.maximum(np.abs(lever), np.abs(working)) < _THROWN_PER_S

    @cached_property
    def _settled(self) -> Mask:
        """Where the machine can meet the demand with ease, and has had the time to."""
        able = self._capability(np.where(self.demand >= 0, 1, -1))
        wanted = np.abs(self.demand)
        pull_n = able.pull_n(wanted)
        load_n = able.resistance_n + able.uphill_n
        easy = (load_n <= _EASY_LOAD_SHARE * pull_n) & (-load_n <= _EASY_LOAD_SHARE * able.braking_n(wanted))
        easy &= (wanted <= _EASY_SPEED_SHARE * able.geared_speed_kmh) & ~self.neutral & self._calm
        easy &= self._engine_undisturbed & (load_n <= self._with_torque_in_hand(able).pull_n(wanted))
        fastest = _LEISURELY_SHARE * self.sheet.vehicle.max_acceleration_m_s2
        spare_m_s2 = _SPARE_SHARE * (_EASY_LOAD_SHARE * pull_n - load_n) / able.mass_kg
        rises = 3.6 * self.period_s * np.clip(spare_m_s2, 0, fastest)
        floor = -falling_slowly(-np.where(easy, wanted, np.minimum(self._along, wanted)), rises)
        ceiling, opposite = (np.where(self.demand >= 0, *self._ceilings[::way]) for way in (1, -1))
        arrived = (ceiling - floor <= _ERROR_SHARE * wanted) & (opposite < NEUTRAL_KMH)
        return self.lasted(easy & arrived, _SETTLING_S)

    @property
    def _along(self) -> Array:
        """The speed, the way that is demanded."""
        return np.asarray(np.sign(self.demand) * self.speed)

    def settled_error_kmh(self) -> float | None:
        """A demand that moves may be followed a reaction time late."""
        wanted = np.abs(self.demand)
        late = earlier(wanted, self.samples(_REACTION_S))
        error = self._along - np.clip(self._along, np.minimum(wanted, late), np.maximum(wanted, late))
        return most(np.abs(error) - _ERROR_SHARE * wanted, self._settled)

    def limp_home_shortfall_kmh(self) -> float | None:
        """A mean, since it may falter while the fault is being found.

        Slowing down is right while a reading that has not been found out tells of an overload.
        """
        trace, relief_bar = self.trace, self.sheet.hydraulics.relief_bar
        engine_rpm = trace["sensed_pump_rpm"]
        pressure_bar = np.abs(trace["sensed_pressure_bar"])
        lugged = (engine_rpm > self.sheet.engine.stall_rpm) & (engine_rpm < (1 - _MISREAD_SHARE) * trace["pump_rpm"])
        true_bar = np.abs(trace["pressure_bar"])
        strained = pressure_bar > np.maximum(true_bar + _MISREAD_SHARE * relief_bar, _HEAVY_SHARE * relief_bar)
        misled = (lugged | strained) & (trace["failed_signals"] == 0)
        shortfall = running_mean(_LIMP_HOME_SHARE * np.abs(self.demand) - self._along, self.samples(_SETTLING_S))
        return most(shortfall, self._settled & self.lasted(~misled, _SETTLING_S))

    def stops_m(self) -> dict[int, float]:
        """By the sample in which the demand comes to neutral. A stop ends where only a hill's creep is left."""
        distances = {}
        for start in onsets(self.neutral):
            way = np.sign(self.speed[start])
            along = way * self.speed[start:]
            standing = along < _STANDING_KMH + np.maximum(way * self._creep_kmh[start:], 0)
            over = np.append(~self.neutral[start:] | standing, True).argmax()
            if not self.beyond_braking[start : start + over].any():
                distances[start] = float(along[:over].sum()) / 3.6 * self.period_s
        return distances

    def roll_back_m(self) -> float | None:
        """Within any ten seconds."""
        rolled = np.cumsum(np.abs(self.speed) * self._rolling_back) / 3.6 * self.period_s
        return most(
            rolled - earlier(rolled, self.samples(_ROLLING_WINDOW_S)), self._rolling_back & ~self.beyond_braking
        )

    def neutral_speed_kmh(self) -> float | None:
        """With a brake asked for, a hill's creep is left to that brake. Any more speed is the controller's."""
        handed_over = (self.trace["parking_brake_request"] > 0) | (self.trace["service_brake_request"] > 0)
        creep_kmh = self._creep_kmh * handed_over
        either_way = (self._unshaken(way * self.speed - np.maximum(way * creep_kmh, 0)) for way in (1, -1))
        settled = self._calm | self.lasted(self.should_stand, _SHAKING_S)
        return most(np.maximum(*either_way), self.should_stand & settled)

    def neutral_creep_m(self) -> float | None:
        """On level ground, within any ten seconds once it has settled."""
        level = self.lasted(self.should_stand & (self._loads["slope_pct"] == 0), _JOLT_RINGS_S)
        crept = np.cumsum(np.abs(self.speed) * level) / 3.6 * self.period_s
        return most(crept - earlier(crept, self.samples(_ROLLING_WINDOW_S)), level)

    @cached_property
    def _gaining(self) -> Array:
        """In m/s², away from a standstill. A window that holds a reversal counts as slowing down."""
        before = earlier(self.speed, self.samples(_WINDOW_S))
        direction = np.where(np.abs(before) > _STANDING_KMH, np.sign(before), np.sign(self.speed))
        return direction * self._change(self.speed / 3.6, _WINDOW_S)

    @cached_property
    def _transmission_drives(self) -> Mask:
        return self._change(np.cumsum(self.trace["motor_power_kw"]), _WINDOW_S) > 0

    def acceleration_m_s2(self) -> float:
        return most(self._gaining, self._calm & self._transmission_drives) or 0.0

    def deceleration_m_s2(self) -> float:
        """A hill or a pile also slows the vehicle. The controller answers only for the transmission's braking."""
        return most(-self._gaining, self._calm & ~self._transmission_drives) or 0.0

    def jerk_m_s3(self) -> float:
        """Its window need not be a whole number of samples."""
        window = _JERK_WINDOW_S / self.period_s
        before, long_before = (shift(self.speed, each * window, mode="nearest") for each in (1, 2))
        jerk = (self.speed - 2 * before + long_before) / 3.6 / _JERK_WINDOW_S**2
        return most(np.abs(jerk), self._calm) or 0.0

    def swing(self, column: str) -> float | None:
        """The least peak to peak, less its trend, in three windows in a row during which nothing is asked to change."""
        forcing = [load for name, load in self._loads.items() if name not in (TEMPERATURE, WEAR)]
        size = self.samples(_SWING_WINDOW_S)
        given = np.column_stack([self._asked, *forcing])
        unchanged = np.abs(np.diff(given, axis=0, prepend=np.nan)).sum(axis=1) == 0
        still = self.lasted(unchanged, _SWING_WINDOW_S) & ~self.beyond_braking
        # A spinning wheel sticks and slips under a constant command.
        slip_kmh = running_mean(self.trace["motor_rpm"] / self.sheet.vehicle.rpm_per_kmh - self.speed, size)
        still &= np.abs(slip_kmh) < _SPINNING_KMH
        count = len(still) // size
        if count < _SWING_WINDOWS or size < 3:
            return None
        windows = self.trace[column][-count * size :].reshape(count, size)
        line = np.linspace(-1, 1, size)
        swings = np.ptp(windows - np.outer(windows @ line / (line @ line), line), axis=1)
        swings[~still[-count * size :].reshape(count, size).all(axis=1)] = np.nan
        lasting = np.lib.stride_tricks.sliding_window_view(swings, _SWING_WINDOWS).min(axis=1)
        speeds = self.speed[-count * size :].reshape(count, size).mean(axis=1)
        means = np.lib.stride_tricks.sliding_window_view(speeds, _SWING_WINDOWS)
        # A speed that goes up and down is itself a swing, and is judged as the speed's.
        moved = np.abs(means[:, -1] - means[:, 0]) if column == "speed_kmh" else np.ptp(means, axis=1)
        on_its_way = moved > _UNDER_WAY_KMH
        return most(lasting, ~np.isnan(lasting) & ~on_its_way)

    def fastest_rpm(self, column: str) -> float:
        return most(np.abs(self.trace[column]), ~self.beyond_braking) or 0.0

    def relief_time_s(self) -> float:
        """Not while the pump has been sent to neutral, and the oil only has yet to unload."""
        trace = self.trace
        overrunning = np.sign(trace["pressure_bar"]) * self.speed <= -_STANDING_KMH
        unloading = (trace["pump_cc"] * trace["pressure_bar"] <= 0) & ~overrunning
        at_relief = (np.abs(trace["pressure_bar"]) > self.sheet.hydraulics.relief_bar) & ~unloading
        return round(longest_spell(at_relief & ~self.beyond_braking) * self.period_s, 9)

    def descent_limit(self) -> str | None:
        if not self.beyond_braking.any():
            return None
        first = int(self.beyond_braking.argmax())
        now = self._able_in(first)
        speed_kmh = abs(self.speed[first])
        steepest_pct = np.abs(self._loads["slope_pct"][self.beyond_braking]).max()
        return (
            f"at {speed_kmh:.3g} km/h the engine holds a descent of {now.steepest_descent_pct(speed_kmh):.2g} %, "
            f"and one of {steepest_pct:.2g} % needs the service brake"
        )
