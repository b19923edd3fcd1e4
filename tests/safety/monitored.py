"""The monitor with no controller in front of it: a test gives it the controls, the readings and the outputs."""

import copy

import pytest

from swashplate.plant.signals import Finding

# tests/quick_forwarder.toml, whose figures the tests state.
PERIOD_S, IDLE_RPM, RATED_RPM, OVERSPEED_RPM, RELIEF_BAR = 0.05, 900, 2000, 2500, 420
PUMP_CC, MOTOR_CC, LEAST_MOTOR, KNEE, DEADBAND = 147, 160, 68 / 160, 147 / 160, 0.02
PLATE_GAIN, PUMP_STEP, MOTOR_STEP = 1 / 3, PERIOD_S / 0.8, PERIOD_S * (1 - LEAST_MOTOR)
RPM_PER_KMH = 60 / 0.67 / 3.6 * 60 / 6.283185307179586
KNEE_KMH = KNEE * RATED_RPM / RPM_PER_KMH
ACCELERATION, DECELERATION, BRAKING = (3.6 * PERIOD_S * m_s2 for m_s2 in (1, 2, 0.5 * 9.81))  # km/h in a sample
MOTOR_LIMIT_KMH = OVERSPEED_RPM * KNEE / LEAST_MOTOR / RPM_PER_KMH
# Each coil has currents of its own, and the pedal is linear.
COILS = {"forward": (390, 1170), "reverse": (410, 1230), "motor": (400, 1200)}
TUNING = {
    f"{coil}_{end}_ma": ma for coil, each in COILS.items() for end, ma in zip(("threshold", "end"), each, strict=True)
}
TUNING |= {"forward_speed_kmh": 16, "reverse_speed_kmh": 16, "work_half_pedal_pct": 50}
NONE = Finding(0)
either_way = pytest.mark.parametrize("way", [1, -1])


def samples(duration_s):
    return round(duration_s / PERIOD_S)


def travel_pct(share):
    return 3 + 94 * share


def edge(is_beyond, low, high):
    """Where a condition turns true, between a value at which it is false and one at which it is true."""
    assert not is_beyond(low) and is_beyond(high)
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (low, middle) if is_beyond(middle) else (middle, high)
    return high


def bound(bench, finding, name, low, high, **given):
    """The value of `name` from which the next sample has that finding."""
    return edge(lambda value: bool(bench.finds(**given | {name: value}) & finding), low, high)


def near(found, expected, within=2e-3):
    return abs(found - expected) <= within * max(abs(expected), 0.1)


def current_ma(coil, share):
    threshold_ma, end_ma = COILS[coil]
    return threshold_ma + share * (end_ma - threshold_ma) if share > 0 else 0


def share_of(coil, ma):
    threshold_ma, end_ma = COILS[coil]
    assert ma == 0 or threshold_ma < ma <= end_ma
    return (ma - threshold_ma) / (end_ma - threshold_ma) if ma else 0


def strokes(ratio):
    """On the schedule: the pump first."""
    motor = max(min(KNEE / max(abs(ratio), 1e-9), 1), LEAST_MOTOR)
    return ratio * motor / KNEE, motor


class Bench:
    """Speeds are in km/h, and `way` turns all of them round. What `step` is not given stays as `set` has it.

    `demand`, `command` and `speed` are the pedal's, the currents' and the sensor's; `load` is the driving pressure as
    a share of the relief valve's. Any field of the inputs or the outputs may be given too.
    """

    def __init__(self, c, way=1, **tuning):
        self.c, self.way, self.count = c, way, 0
        self.monitor, self.tuning = c.new("monitor"), c.copy(c.at(c.default_tuning))
        for name, value in (TUNING | tuning).items():
            setattr(self.tuning, name, value)
        c.monitor_init(self.monitor)
        c.monitor_tune(self.monitor, self.tuning)
        self.given = {"demand": 0, "command": 0, "speed": 0, "load": 0, "rpm": RATED_RPM, "apply_parking_brake": 1}

    def under_way(self, kmh, rpm=RATED_RPM, **given):
        """It has been driving steadily."""
        monitor, last = self.monitor, self.monitor.kept.last
        self.set(demand=abs(kmh), command=kmh, speed=kmh, rpm=rpm, apply_parking_brake=0).set(**given)
        last.pump, last.motor = monitor.pump, monitor.motor = self._strokes(self.given)
        last.engine_rpm = self.given.get("engine_request_rpm", min(rpm, RATED_RPM))
        monitor.engine_rpm, monitor.speed_kmh = rpm, self.way * self.given["speed"]
        monitor.unlocked = monitor.awake = True
        self.step(4)
        return self

    def set(self, **given):
        self.given = self.given | given
        return self

    def fork(self):
        other = copy.copy(self)
        other.monitor = self.c.copy(self.monitor)
        return other

    def finds(self, **given):
        """What the next sample would find."""
        return self.fork().step(**given)

    def until(self, happened, most=200, **given):
        """How many samples that takes, or None."""
        for count in range(1, most + 1):
            self.step(**given)
            if happened(self):
                return count
        return None

    def step(self, count=1, **given):
        given = self.given | given
        inputs, outputs, command = self._structs(given)
        for _ in range(count):
            self.count += 1
            counts = {"sensor_count": self.count, "control_count": -self.count % 2**32}
            self.out = self.c.new("drive_outputs", **outputs, command=command)
            self.c.monitor_drive_step(self.monitor, self.c.new("drive_inputs", **counts | inputs), self.out)
        return self.findings

    def _strokes(self, given):
        pump, motor = strokes(self.way * given["command"] * RPM_PER_KMH / given["rpm"])
        return self.way * given.get("pump", self.way * pump), given.get("motor", motor)

    def _structs(self, given):
        (pump, motor), selected = self._strokes(given), self.way * given.get("lever", given["demand"] > 0)
        inputs = {
            **dict.fromkeys(("drive_pedal_pct", "drive_pedal_check_pct"), travel_pct(given["demand"] / 16)),
            **{"forward": selected > 0, "reverse": selected < 0, "seat": 1, "engine_lever_rpm": RATED_RPM},
            **{"pressure_bar": self.way * given["load"] * RELIEF_BAR, "oil_temperature_c": 50},
            **{"pump_rpm": given["rpm"], "motor_rpm": self.way * given["speed"] * RPM_PER_KMH},
        }
        outputs = {"forward_ma": current_ma("forward", pump), "reverse_ma": current_ma("reverse", -pump)}
        outputs["motor_ma"] = current_ma("motor", (1 - motor) / (1 - LEAST_MOTOR))
        outputs["engine_request_rpm"] = min(given["rpm"], RATED_RPM)
        named = [
            {name for name, _ in self.c.ffi.typeof(f"sp_{each}").fields}
            for each in ("drive_inputs", "drive_outputs", "command")
        ]
        own = [{name: value for name, value in given.items() if name in names - {"command"}} for names in named]
        return inputs | own[0], outputs | own[1], own[2]

    @property
    def findings(self):
        return Finding(self.out.command.monitor_findings)

    @property
    def envelope(self):
        return self.monitor.ways[self.way < 0]

    @property
    def asked(self):
        return self.monitor.demand.kmh[self.way < 0]

    @property
    def issued(self):
        """The pump's and the motor's stroke."""
        pump = share_of("forward", self.out.forward_ma) - share_of("reverse", self.out.reverse_ma)
        return self.way * pump, 1 - share_of("motor", self.out.motor_ma) * (1 - LEAST_MOTOR)

    @property
    def issued_kmh(self):
        pump, motor = self.issued
        return KNEE * pump / motor * self.given["rpm"] / RPM_PER_KMH

    def slack_kmh(self, load=0, rpm=RATED_RPM):
        """For the valve's errors, 8.5 % of the stroke and half of its play; and for leakage."""
        return 0.09 * KNEE * rpm / RPM_PER_KMH + load * self.slip_kmh()

    def slip_kmh(self, oil_c=50):
        return self.c.monitor_data.slip_kmh + self.c.monitor_data.slip_kmh_per_k * (oil_c - 20)

    def absorbed_kmh(self, kmh):
        return self.c.monitor_data.absorbed_kmh2 / kmh
