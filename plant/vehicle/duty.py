"""What a real machine is asked to do. Ranges and duty cycles follow from its data sheet, so they suit any size."""

import math
from dataclasses import dataclass, replace

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.units import Array
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, Plant
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints, from_speeds
from swashplate.plant.scenarios.switches import ECO, always_on
from swashplate.plant.simulate.trim import settle

from .data_sheet import DataSheet
from .ordinary import STEEPEST_CYCLE_PCT

_Row = tuple[float, float, float, float]  # a time, a share of the top ratio, a slope and a drawbar load
_EFFICIENCY = 0.7  # a cautious figure for sizing loads, not a result
_HOLDING_SHARE = 0.6  # of the relief pressure and of the engine's torque, that ordinary work may take
_TOP_RATIO_SHARE = 0.8  # of what the machine reaches unloaded
_LEAST_SPARE_SHARE = 0.3  # of the rolling resistance: a machine with less pull to spare does no work


@dataclass(frozen=True)
class Duty:
    plant: Plant
    sheet: DataSheet
    engine_rpm: float
    top_ratio: float  # for ordinary work, with a margin for load and wear
    service: Conditions | None = None  # what the project says that it meets

    @classmethod
    def of(cls, plant: Plant, sheet: DataSheet) -> "Duty":
        """Refuses a machine that cannot drive itself."""
        nominal = plant.load_values({})
        duty = cls(plant, sheet, float(plant.named_loads(nominal)[ENGINE_DEMAND]), top_ratio=0.0)
        traction_kn = sheet.traction_n(sheet.hydraulics.motor_max_cc) / 1000
        if _HOLDING_SHARE * _EFFICIENCY * traction_kn <= (1 + _LEAST_SPARE_SHARE) * duty.rolling_kn:
            raise SwashplateError(
                f"at the relief pressure the wheels pull {traction_kn:.3g} kN, too little to work with, "
                f"since rolling alone takes {duty.rolling_kn:.3g} kN.\n"
                "Check motor_max_cc, relief_bar, final_drive_ratio, wheel_radius_m and mass_kg."
            )
        for stroke in np.arange(plant.actuators.stroke_range.high, 0.29, -0.05):
            point = settle(plant, plant.actuators.at_stroke(stroke), nominal)
            if not point.running:
                continue
            top_ratio = _TOP_RATIO_SHARE * point.ratio
            if top_ratio > 0 and duty.spare_kn(top_ratio) > _LEAST_SPARE_SHARE * duty.rolling_kn:
                return replace(duty, top_ratio=float(f"{top_ratio:.2g}"))
        raise SwashplateError(
            f"the engine is too weak: its {sheet.engine.full_load_nm(duty.engine_rpm):.3g} N·m cannot keep this "
            "vehicle rolling at a third of the pump's stroke.\n"
            "Check torque_nm, pump_max_cc, final_drive_ratio and mass_kg."
        )

    def under(self, conditions: Conditions) -> "Duty":
        engine_rpm = conditions.nominal_loads.get(ENGINE_DEMAND, self.engine_rpm)
        return replace(self, engine_rpm=engine_rpm, top_ratio=conditions.top_ratio, service=conditions)

    @property
    def rolling_kn(self) -> float:
        return self.sheet.vehicle.rolling_resistance * self.sheet.vehicle.weight_n / 1000

    def _engine_kn(self, torque_nm: float, ratio: float) -> float:
        return torque_nm / ratio / self.sheet.vehicle.metres_per_radian / 1000

    def _stall_kn(self, ratio: float) -> float:
        """The pull that takes all of the engine's torque."""
        idling_nm = self.sheet.pump_drag_nm(self.engine_rpm, self.sheet.oil.temperature_c)
        return _EFFICIENCY * self._engine_kn(self.sheet.engine.full_load_nm(self.engine_rpm) - idling_nm, ratio)

    def _relief_kn(self, ratio: float) -> float:
        hydraulics = self.sheet.hydraulics
        motor_cc = np.clip(0.85 * hydraulics.pump_max_cc / ratio, hydraulics.smallest_motor_cc, hydraulics.motor_max_cc)
        return self.sheet.traction_n(float(motor_cc)) / 1000

    def spare_kn(self, ratio: float) -> float:
        """The pull that ordinary work at this ratio may add to the rolling resistance."""
        ratio = max(ratio, 1e-3)
        most_kn = min(self._stall_kn(ratio) / _EFFICIENCY * 0.85, 0.85 * self._relief_kn(ratio))
        return _HOLDING_SHARE * most_kn - self.rolling_kn

    def _slope_pct(self, force_kn: float) -> float:
        angle = math.asin(min(1000 * force_kn / self.sheet.vehicle.weight_n, 0.9))
        return min(100 * math.tan(angle), STEEPEST_CYCLE_PCT)

    def _coasting_kn(self, ratio: float, engine_rpm: float) -> float:
        """The push down a hill that the unfuelled engine holds at this speed."""
        sheet = self.sheet
        braking_nm = sheet.engine.braking_nm(engine_rpm) + sheet.pump_drag_nm(engine_rpm, sheet.oil.temperature_c)
        return self.rolling_kn + self._engine_kn(braking_nm, ratio)

    def conditions(self) -> dict[str, object]:
        """The defaults of the project file's `conditions`."""
        top, engine, temperature = self.top_ratio, self.sheet.engine, self.sheet.oil.temperature_c
        spare = self.spare_kn(top) / 2
        slope = round(self._slope_pct(min(spare, 0.6 * self._coasting_kn(top, self.engine_rpm))), 1)
        return {
            "ratio": (-top, top),
            "ratio_change": (round(0.15 * top, 4), round(0.6 * top, 4)),
            "nominal_loads": {},
            "load_ranges": {
                ENGINE_DEMAND: (engine.set_point_rpm(0.7), engine.set_point_rpm(0.95)),
                "slope_pct": (-slope, slope),
                "drawbar_kn": (0, float(f"{spare:.2g}")),
                TEMPERATURE: (max(temperature - 15, -30), min(temperature + 25, 120)),
            },
            "worn_ratios": tuple(round(share * top, 4) for share in (0.3, 0.6, 0.9, -0.45, -0.8)),
            "pressure_noise_bar": 1.0,
            "speed_noise_rpm": 2.0,
        }

    def cycles(self) -> dict[str, Scenario]:
        tables = {
            "deterministic": self._mixed(),
            "shuttle": _steps([(0, 0, 0, 0), (1, 0.6, 0, 0), (9, -0.6, 0, 0), (19, 0.6, 0, 0), (29, 0, 0, 0)], 36),
            "draught": self._draught(),
            "hill": self._hill(),
            "creep": self._creep(),
            "pile": self._pile(),
            "overload": self._overload(),
        }
        cycles = {name: from_breakpoints(name, *self._columns(rows, self.engine_rpm)) for name, rows in tables.items()}
        part_load = self._part_load()
        saving = replace(part_load, name="part-load-eco", switches={ECO: always_on()})
        return cycles | {each.name: each for each in (part_load, saving)}

    def _mixed(self) -> list[_Row]:
        pull = self.spare_kn(self.top_ratio) / 2
        away: list[_Row] = [(0, 0.2, 0, 0), (6, 0.5, 0, 0), (14, 1, 0, 0)]
        pulling: list[_Row] = [(22, 1, 0, pull), (28, 0.6, 0, pull), (36, 0.1, 0, pull)]
        back: list[_Row] = [(44, 0.4, 0, 0), (52, -0.2, 0, 0), (60, -0.7, 0, 0), (68, -0.3, 0, 0), (76, 0, 0, 0)]
        ramps: list[_Row] = [(92, 0.8, 0, 0), (96, 0.8, 0, 0), (106, -0.4, 0, 0), (110, -0.4, 0, 0)]
        return _steps(away + pulling + back, 82) + ramps

    def _draught(self) -> list[_Row]:
        pull = self.spare_kn(0.5 * self.top_ratio)
        return _steps([(0, 0.5, 0, 0), (3, 0.5, 0, pull), (13, 0.5, 0, pull / 3), (20, 0.5, 0, 0)], 26)

    def _hill(self) -> list[_Row]:
        """Its descent is steeper than the engine can hold. Where no drivable hill is, it is an easy one."""
        ratio = 0.8 * self.top_ratio
        coasting = self._coasting_kn(ratio, self.sheet.engine.overspeed_rpm)
        steepest = min(self.rolling_kn + 0.6 * self._relief_kn(ratio), 0.33 * self.sheet.vehicle.weight_n / 1000)
        push = min(1.35 * coasting, steepest) if steepest > 1.2 * coasting else 0.5 * coasting
        up = self._slope_pct(self.spare_kn(ratio))
        down = -self._slope_pct(push)
        slopes = {0: 0, 2: 0, 6: up, 12: up, 16: 0, 26: down, 40: down, 45: 0, 52: 0}
        return [(time, 0.8, slope, 0) for time, slope in slopes.items()]

    def _creep(self) -> list[_Row]:
        """Onto a hill, and then a stop on it."""
        slope = self._slope_pct(min(self.spare_kn(0.1 * self.top_ratio), 3 * self.rolling_kn))
        level = _steps([(0, 0, 0, 0), (1, 0.05, 0, 0)], 8)
        return [*level, (12, 0.05, slope, 0), *_steps([(18, 0.05, slope, 0), (22, 0, slope, 0)], 44)]

    def _pile(self) -> list[_Row]:
        pile = 2 * self._relief_kn(1e-3)
        approach: list[_Row] = [(0, 0.4, 0, 0), (2, 0.4, 0, 0), (4, 0.4, 0, pile)]
        return approach + _steps([(5, 0.4, 0, pile), (14, 0, 0, pile), (17, -0.3, 0, 0)], 23)

    def _overload(self) -> list[_Row]:
        beyond_the_engine = 1.7 * self._stall_kn(self.top_ratio) / _EFFICIENCY
        too_much = min(beyond_the_engine, 0.8 * self._relief_kn(1e-3)) - self.rolling_kn
        pulls = {0: 0, 2: 0, 4: too_much, 14: too_much, 16: 0, 19.9: 0}
        return [(time, 1, 0, pull) for time, pull in pulls.items()]

    def _part_load(self) -> Scenario:
        """Light work at set ground speeds, with the engine's lever at rated speed."""
        rated = self.sheet.engine.rated_rpm
        light = self.spare_kn(self.top_ratio) / 3
        slow: list[_Row] = [(0, 0.4, 0, 0), (15, 0.4, 0, 0), (18, 0.4, 0, light), (35, 0.4, 0, light)]
        fast: list[_Row] = [(40, 0.6, 0, light), (55, 0.6, 0, light), (58, 0.6, 0, 0), (70, 0.6, 0, 0)]
        times, ratios, loads = self._columns([*slow, *fast, (75, 0.3, 0, 0), (90, 0.3, 0, 0)], rated)
        return from_speeds(
            "part-load",
            times,
            ratios * self.plant.named_loads(loads)[ENGINE_DEMAND] / self.sheet.vehicle.rpm_per_kmh,
            ratios,
            loads,
        )

    def _columns(self, rows: list[_Row], engine_rpm: float) -> tuple[Array, Array, Array]:
        times, shares, slopes, pulls = np.array(rows, float).T
        assert self.service
        ranges = self.service.life_ranges
        loads = self.service.nominal_loads | {ENGINE_DEMAND: engine_rpm, "slope_pct": slopes, "drawbar_kn": pulls}
        within = {name: np.clip(value, *ranges[name]) for name, value in loads.items()}
        return times, np.clip(shares * self.top_ratio, *self.service.ratio), self.plant.load_values(within)


def _steps(rows: list[_Row], end_s: float) -> list[_Row]:
    """Hold each row until the next."""
    ends = [row[0] for row in rows[1:]] + [end_s]
    return [point for row, end in zip(rows, ends, strict=True) for point in (row, (end, *row[1:]))]
