"""The engine: a governor, a torque curve, a turbocharger, and fuel by a Willans line."""

from itertools import pairwise

import casadi as ca

from swashplate.common.units import RPM, Value
from swashplate.plant.dynamics import Symbols

from .data_sheet import Engine
from .smooth import clip

_DIESEL_G_L = 835.0
_TINY_NM = 1e-3
HELD_TORQUE = "governor_torque"  # the state of an isochronous governor: its integral action


class Diesel:
    """Its fuelled torque is before its own friction, which is all that is left when the fuel is cut."""

    def __init__(self, engine: Engine, state: Symbols, set_rpm: Value) -> None:
        rpm, fuelled = state["pump_speed"] / RPM, state["fuelled_torque"]
        friction_nm = engine.braking_nm(rpm)
        full_load_nm = _full_load_nm(engine, rpm)
        wanted_nm = engine.peak_torque_nm / engine.band_rpm * (set_rpm - rpm) + state.get(HELD_TORQUE, 0)
        unboosted = engine.unboosted_pct / 100
        available_nm = full_load_nm * (unboosted + (1 - unboosted) * state["boost"])
        governed_nm = ca.fmax(ca.fmin(wanted_nm, available_nm) + friction_nm, 0)
        wanted_boost = clip(wanted_nm / (full_load_nm + _TINY_NM), 0, 1)
        self.torque = fuelled - friction_nm
        self.rates = {
            "fuelled_torque": (governed_nm - fuelled) * (1 / engine.lag_s),
            "boost": (wanted_boost - state["boost"]) * (1 / engine.turbo_lag_s),
        }
        if engine.governor_reset_s is not None:  # It follows the torque that is given, and so cannot wind up.
            self.rates[HELD_TORQUE] = (governed_nm - friction_nm - state[HELD_TORQUE]) * (1 / engine.governor_reset_s)
        # Fuel is in proportion to the fuelled power, and the data sheet gives it at rated power.
        rated_nm = engine.torque_nm[-1]
        g_kwh = engine.rated_fuel_g_kwh * rated_nm / (rated_nm + engine.braking_nm(engine.rated_rpm))
        self.fuel_l_h = g_kwh / _DIESEL_G_L / 1000 * fuelled * state["pump_speed"]


def _full_load_nm(engine: Engine, rpm: Value) -> Value:
    curve = zip((engine.stall_rpm, *engine.speed_rpm, engine.overspeed_rpm), (0, *engine.torque_nm, 0), strict=True)
    return sum((t1 - t0) / (n1 - n0) * (ca.fmin(ca.fmax(rpm, n0), n1) - n0) for (n0, t0), (n1, t1) in pairwise(curve))
