"""The best that a vehicle could do, as problems for IPOPT.

The model has the plant's losses, engine and stroke rates. It leaves out only what can never help a controller: lags,
dead time, play, and the springs of oil and tyres. So no controller beats it within the same limits.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import casadi as ca
import numpy as np
from scipy.spatial import ConvexHull

from swashplate.common.units import BAR, RPM, Value
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.signals import Actuation
from swashplate.plant.vehicle.data_sheet import Engine
from swashplate.plant.vehicle.equations import FACTORS, Terms

from .course import Stretch

_STEPS = 24  # of each phase of a manoeuvre
_ROUNDING = 0.01  # of a quantity's full scale, over which a corner is rounded
_SLIDING = 10 * RPM  # added to the motor's speed, so that its dry friction acts from rest
_OPTIONS = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "tol": 1e-6, "max_iter": 300}}
_STIFFEST_RPM = 5.0  # the droop that stands for an isochronous governor


class Point(NamedTuple):
    """The vehicle at an instant. Each is a share of its full scale."""

    speed: Value  # of the stretch's speed
    engine: Value  # of rated speed
    pump: Value
    motor: Value
    pressure: Value  # of relief
    fuelled: Value  # of the peak torque, before the engine's own friction


class Balance(NamedTuple):
    """What is left over at a point, and what it burns."""

    flow: Value  # of the pump's rated flow
    acceleration_m_s2: Value
    torque: Value  # on the engine's shaft, of its peak
    fuel_l_h: Value


class _Phase(NamedTuple):
    duration_s: Value
    distance_m: Value
    end: Point


class _Problem:
    def __init__(self) -> None:
        self._variables, self._constraints = list[tuple[Value, ...]](), list[tuple[Value, ...]]()

    def variable(self, low: float, high: float, guess: float, second_guess: float | None = None) -> Value:
        self._variables.append((ca.SX.sym("x"), low, high, guess, guess if second_guess is None else second_guess))
        return self._variables[-1][0]

    def within(self, low: float, expression: Value, high: float = math.inf) -> None:
        self._constraints.append((expression, low, high))

    def zero(self, expression: Value) -> None:
        self.within(0, expression, 0)

    def least(self, cost: Value) -> float | None:
        """The better of the optima from the two guesses. None if IPOPT finds neither."""
        symbols, low, high, *guesses = zip(*self._variables, strict=True)
        expressions, least, most = zip(*self._constraints, strict=True)
        problem = {"x": ca.vertcat(*symbols), "f": cost, "g": ca.vertcat(*expressions)}
        solver, optima = ca.nlpsol("best", "ipopt", problem, _OPTIONS), []
        for guess in dict.fromkeys(guesses):
            solution = solver(x0=guess, lbx=low, ubx=high, lbg=least, ubg=most)
            if solver.stats()["success"]:
                optima.append(float(solution["f"]))
        return min(optima, default=None)


class IdealVehicle:
    """Under a stretch's loads, with the relief valve shut, and the engine's set-point no higher than its lever."""

    def __init__(self, stretch: Stretch, limits: Mapping[str, float]) -> None:
        self._able, self._limits, self._sheet = stretch.able, limits, stretch.able.sheet
        self._speed_kmh, self._speed_m_s = stretch.speed_kmh, stretch.speed_kmh / 3.6
        self._full_load_lines, self._balances = _full_load_lines(self._sheet.engine), _balances(stretch)

    def fastest_kmh(self) -> float | None:
        """In the steady state, and at most the stretch's speed."""
        problem = _Problem()
        speed = problem.variable(0, 1, 0.5)
        self._steady(problem, speed, 0.5)
        least = problem.least(-speed)
        return None if least is None else -least * self._speed_kmh

    def least_fuel_l_km(self, any_speed: bool = False) -> float | None:
        """In the steady state: at the stretch's speed, or at the best speed up to that."""
        problem = _Problem()
        point = self._steady(problem, problem.variable(_ROUNDING if any_speed else 1, 1, 1), 1)
        return problem.least(self._balance(point, 1).fuel_l_h / (point.speed * self._speed_kmh))

    def launch_s(self, to_share: float) -> float | None:
        problem, lever_rpm = _Problem(), self._able.loads[ENGINE_DEMAND]
        preload = problem.variable(0, 1, 0.1)  # the pump may already work against the parking brake
        parked = Point(0, lever_rpm / self._sheet.engine.rated_rpm, pump=preload, motor=1, pressure=0, fuelled=0)
        boost = float(self._able.drag_nm(lever_rpm) / self._able.full_load_nm(lever_rpm))
        return problem.least(self._phase(problem, parked, to_share, boost).duration_s)

    def stop_m(self) -> float | None:
        problem = _Problem()
        return problem.least(self._phase(problem, self._steady(problem, 1, 1), 0).distance_m)

    def reversal_s(self, to_share: float) -> float | None:
        problem = _Problem()
        braking = self._phase(problem, self._steady(problem, 1, 1), 0)
        return problem.least(braking.duration_s + self._phase(problem, braking.end, -to_share).duration_s)

    def _balance(self, point: Point, direction: float) -> Balance:
        return Balance(*self._balances(ca.SX(ca.vertcat(*point)), direction))

    def _steady(self, problem: _Problem, speed: Value, guess: float) -> Point:
        point = self._point(problem, speed, self._engine_speed(problem), guess, braking=self._able.uphill_n < 0)
        if self._able.uphill_n >= 0:
            self._fuel(problem, point, boost=1)
        balance = self._balance(point, 1)
        for residual in (balance.flow, balance.acceleration_m_s2, balance.torque):
            problem.zero(residual)
        return point

    def _phase(self, problem: _Problem, start: Point, last: float, boost: float = 1.0) -> _Phase:
        """To or from rest, by the midpoint rule. The turbocharger spools up from `boost` as fast as it can."""
        sheet, direction = self._sheet, math.copysign(1, start.speed + last)
        gain, loss = self._limits["acceleration_m_s2"], self._limits["deceleration_m_s2"]
        shortest_s = abs(last - start.speed) * self._speed_m_s / (gain if last else loss)
        step_s = shortest_s / _STEPS * problem.variable(1, math.inf, 2)
        engine_s = sheet.engine.inertia * sheet.engine.rated_rpm * RPM / sheet.engine.peak_torque_nm
        before, distance_m = start, 0.0  # with the strokes of half a step earlier
        for index, guess in enumerate(np.linspace(start.speed, last, _STEPS + 1)[1:], start=1):
            speed = last if index == _STEPS else direction * problem.variable(0, math.inf, abs(guess))
            engine = self._engine_speed(problem)
            spooled = 1 - (1 - boost) * ca.exp((0.5 - index) * step_s / sheet.engine.turbo_lag_s)
            middle = self._point(problem, (before.speed + speed) / 2, (before.engine + engine) / 2, guess, not last)
            if last:
                self._fuel(problem, middle, spooled)
            flow, acceleration, torque, _ = self._balance(middle, direction)
            problem.zero(flow)
            problem.zero((speed - before.speed) * self._speed_m_s - acceleration * step_s)
            problem.zero((engine - before.engine) * engine_s - torque * step_s)
            problem.within(-loss, direction * acceleration, gain)
            problem.within(-1, (middle.pump - before.pump) / step_s * sheet.swash.pump_stroke_time_s, 1)
            problem.within(-1, (middle.motor - before.motor) / step_s / sheet.motor_stroke_rate, 1)
            before = middle._replace(speed=speed, engine=engine)
            distance_m += middle.speed * self._speed_m_s * step_s
        return _Phase(_STEPS * step_s, distance_m, before)

    def _engine_speed(self, problem: _Problem) -> Value:
        engine = self._sheet.engine
        speeds = engine.stall_rpm, self._limits["most_engine_rpm"], self._able.loads[ENGINE_DEMAND] - engine.droop_rpm
        return problem.variable(*(rpm / engine.rated_rpm for rpm in speeds))

    def _point(self, problem: _Problem, speed: Value, engine_speed: Value, guess: float, braking: bool) -> Point:
        """`guess` is of the speed. Losses help in braking, and either end of the motor's stroke may have the most."""
        hydraulics = self._sheet.hydraulics
        lever_rpm, smallest = self._able.loads[ENGINE_DEMAND], hydraulics.smallest_motor_cc / hydraulics.motor_max_cc
        stroke = guess * self._speed_kmh * self._sheet.vehicle.rpm_per_kmh / lever_rpm / hydraulics.knee
        usual = max(1 / max(abs(stroke), 1), smallest)
        return Point(
            speed=speed,
            engine=engine_speed,
            pump=problem.variable(-1, 1, float(np.clip(stroke, -1, 1))),
            motor=problem.variable(smallest, 1, usual, smallest if braking else None),
            pressure=problem.variable(-1, 1, -0.5 if braking or guess < 0 else 0.5),
            fuelled=problem.variable(0, math.inf, 0.5),
        )

    def _fuel(self, problem: _Problem, point: Point, boost: Value) -> None:
        """Keeps it within what the engine and its governor give. Braking needs no such limit."""
        engine, lever_rpm = self._sheet.engine, self._able.loads[ENGINE_DEMAND]
        rpm = point.engine * engine.rated_rpm
        friction = engine.braking_nm(rpm) / engine.peak_torque_nm
        governed = (lever_rpm - rpm) / max(engine.droop_rpm, _STIFFEST_RPM) + friction
        problem.within(0, (governed + _size(governed)) / 2 - point.fuelled)
        boosted = engine.unboosted_pct / 100 + (1 - engine.unboosted_pct / 100) * boost
        for slope, offset in self._full_load_lines:
            problem.within(0, boosted * (slope * rpm + offset) / engine.peak_torque_nm + friction - point.fuelled)


def _balances(stretch: Stretch) -> ca.Function:
    """From a point and the direction of travel to its balance, by the plant's own terms for the losses."""
    able, sheet, engine = stretch.able, stretch.able.sheet, stretch.able.sheet.engine
    symbols, direction = ca.SX.sym("point", len(Point._fields)), ca.SX.sym("direction")
    point, radius = Point(*ca.vertsplit(symbols)), sheet.vehicle.metres_per_radian
    relief, charge = sheet.hydraulics.relief_bar * BAR, sheet.hydraulics.charge_bar * BAR
    pressure, motor_speed = point.pressure * relief, point.speed * stretch.speed_kmh / 3.6 / radius
    # Losses depend only on sizes. So they are worked out for forward driving, where they have no corner.
    state = {
        "pressure_a": charge + _size(point.pressure) * relief,
        "pressure_b": charge,
        "motor_speed": direction * motor_speed + _SLIDING,
        "pump_speed": point.engine * engine.rated_rpm * RPM,
        "pump_stroke": _size(point.pump),
        "motor_stroke": point.motor,
        "fuelled_torque": point.fuelled * engine.peak_torque_nm,
    }
    terms = Terms(sheet, defaultdict(float, state), Actuation(0, 0, 0), able.loads, dict.fromkeys(FACTORS, 1.0))
    pump, leaked = point.pump * terms.pump_size, terms.leakage * point.pressure / _size(point.pressure)
    pull_n = (terms.motor * pressure - direction * terms.motor_friction) / radius
    load_nm = pump * pressure + terms.pump_friction + sheet.charge_pump_nm
    balance = Balance(
        flow=(pump * terms.pump_speed - terms.motor * motor_speed - leaked)
        / (terms.pump_size * engine.rated_rpm * RPM),
        acceleration_m_s2=(pull_n - direction * float(able.resistance_n) - float(able.uphill_n)) / able.mass_kg,
        torque=(terms.diesel.torque - load_nm) / engine.peak_torque_nm,
        fuel_l_h=terms.diesel.fuel_l_h,
    )
    return ca.Function("balance", [symbols, direction], list(balance))


def _size(share: Value) -> Value:
    """Its absolute value, with the corner rounded."""
    return ca.sqrt(share**2 + _ROUNDING**2)


def _full_load_lines(engine: Engine) -> list[tuple[float, float]]:
    """Slopes and offsets. The torque curve lies on or below each, and is the least of them wherever it is concave."""
    corners = np.array([(engine.stall_rpm, *engine.speed_rpm, engine.overspeed_rpm), (0, *engine.torque_nm, 0)]).T
    return [(-a / b, -c / b) for a, b, c in ConvexHull(corners).equations.tolist() if b > 0]
