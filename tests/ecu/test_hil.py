import json
from dataclasses import replace

import can
import numpy as np
import pytest
from typer.testing import CliRunner

from swashplate import SwashplateError
from swashplate.codegen.ecu import files
from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.pil.can_drive import CanDrive, Frame
from swashplate.pil.can_lock_step import LockStep
from swashplate.pil.can_real_time import RealTime
from swashplate.workflow.cli.app import app
from tests.ecu.bench import Senders, scenario_file


def assert_as_in_sil(chain, scenario):
    hil, sil = chain.hil("pi", scenario), chain.sil("pi", scenario)
    assert np.abs(hil.trace["speed_kmh"] - sil.trace["speed_kmh"]).max() < 0.1 < sil.trace["speed_kmh"].max()
    assert hil.metrics.mishaps.keys() == sil.metrics.mishaps.keys()
    assert set(hil.trace["failed_signals"]) == set(sil.trace["failed_signals"])


@pytest.mark.parametrize("scenario", ["y-cycle", "road", "operator:1"])
def test_lock_step_keeps_to_sil(quick_forwarder, scenario):
    assert_as_in_sil(quick_forwarder, scenario)


@pytest.mark.parametrize(
    ("fault", "end_s"),
    [
        *((each, 99) for each in ("nan", "out_of_range", "drive_pedal_full", "seat_switch", "engine_lever_nan")),
        *((each, 7.5) for each in ("link", "stale", "ecu_away")),
        *((each, 7.05) for each in ("restart", "power_loss")),
    ],
)
def test_a_scenarios_fault_reaches_the_node_as_it_reaches_sil(quick_forwarder, tmp_path, fault, end_s):
    assert_as_in_sil(quick_forwarder, scenario_file(tmp_path, fault=f"fault_{fault}", end_s=end_s))


def hil(chain, *options):
    command = ["hil", chain.project.source, "--out", str(chain.out), "--controller", "pi", *map(str, options)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_its_log_is_candumps_and_validates_the_model_as_a_synthetic_one(quick_forwarder, node, tmp_path):
    log, dbc, scenario = tmp_path / "drive.log", tmp_path / "node.dbc", tmp_path / "drive.csv"
    rows = [(0, 0, 0), (1, 0, 1), (2, 0, 1), (3, 50, 1), (8, 50, 1), (8, 80, 1), (14, 80, 1), (14, 0, 1), (19, 0, -1)]
    rows += [(20, 0, -1), (20, 60, -1), (31, 60, -1), (31, 0, -1), (35, 0, -1)]
    scenario.write_text("\n".join(["time_s,drive_pedal_pct,direction", *(",".join(map(str, each)) for each in rows)]))
    dbc.write_text(files.dbc(node))
    for _ in range(2):  # It replaces its own log.
        printed = json.loads(hil(quick_forwarder, "--scenario", scenario, "--log", log, "--json").stdout)
    frames = list(can.CanutilsLogReader(log))
    assert len(frames) == printed["bus"]["frames"] and printed["bus"]["load_pct"] < 30
    assert (np.diff([each.timestamp for each in frames]) >= 0).all()

    compared = type(quick_forwarder)(quick_forwarder.project.source, tmp_path / "out").compare(log, dbc=dbc)
    assert compared["validated"] and compared["synthetic"]


def test_a_file_of_the_users_is_not_replaced_by_the_log(quick_forwarder, tmp_path):
    (tmp_path / "field.log").write_text("(1.0) can0 123#00\n")
    with pytest.raises(SwashplateError, match="left as it is"):
        hil(quick_forwarder, "--log", tmp_path / "field.log")


@pytest.mark.parametrize(
    ("scenario", "place", "message"),
    [
        ("deterministic", None, "an ECU takes the operator's controls"),
        ("operator:1", "virtual:a", "a tuning of its own"),
        ("fault_power_loss", "virtual:a", "cannot be reset"),
        ("calibrate", None, "only over XCP"),
        ("road", "can0", "INTERFACE:CHANNEL"),
        ("road", "slcann:a", "Did you mean slcan"),
        ("road", "slcan:{}/no such port", "cannot be opened"),
    ],
)
def test_what_cannot_run_is_refused(quick_forwarder, tmp_path, scenario, place, message):
    scenario = scenario_file(tmp_path, fault=scenario) if scenario.startswith(("fault", "calibrate")) else scenario
    with pytest.raises(SwashplateError, match=message):
        quick_forwarder.hil("pi", scenario, place and place.format(tmp_path))


class SimulatedEcu:
    """A python-can bus and a clock, behind which the node runs by a crystal of its own."""

    def __init__(self, node, speed=1.0, tamper=lambda time_s, frames: frames):
        self._link, self._tick_s, self._tamper = LockStep(node), 0.01 / speed, tamper
        self._link.switch_on(node.library.interface.tuning, kept=False)
        self.time_s, self._due_s, self.received, self._unread, self._waiting = 0.0, 0.0037, [], [], []

    def send(self, message):
        self.received.append(message)
        self._unread.append(Frame(message.arbitration_id | EXTENDED, bytes(message.data)))

    def recv(self, timeout):
        end_s = self.time_s + timeout
        while not self._waiting and self._due_s <= end_s:
            self.time_s, self._due_s = self._due_s, self._due_s + self._tick_s
            self._waiting, self._unread = self._tamper(self.time_s, self._link.run(self._unread, 1)), []
        if not self._waiting:
            self.time_s = end_s + 1e-9
            return None
        frame = self._waiting.pop(0)
        return can.Message(self.time_s, frame.id & ~EXTENDED, data=frame.data)


def in_real_time(chain, node, ecu, scenario):
    link = RealTime(node, ecu, lambda: ecu.time_s)
    return chain.project.loop.run(CanDrive(node, link), chain.project.scenario(scenario)), link.lateness


@pytest.mark.parametrize("speed", [0.9985, 1.0015])
def test_in_real_time_it_keeps_in_step_with_the_ecus_clock(quick_forwarder, node, speed):
    trace, lateness = in_real_time(quick_forwarder, node, SimulatedEcu(node, speed), "y-cycle")
    assert np.abs(trace["speed_kmh"] - quick_forwarder.sil("pi", "y-cycle").trace["speed_kmh"]).max() < 0.1
    assert (lateness.late_frames, lateness.late_inputs) == (0, 0)


def test_late_frames_are_counted_and_silence_ends_the_run(quick_forwarder, node, tmp_path):
    valves = next(each.id for each in node.bus.sent if each.name == "Valves")

    def tamper(time_s, frames):
        return [each for each in frames if time_s < 10 and not (each.id == valves and 6 < time_s < 6.1)]

    trace, lateness = in_real_time(quick_forwarder, node, SimulatedEcu(node, tamper=tamper), scenario_file(tmp_path))
    assert lateness.late_frames == 1 and lateness.worst_lateness_s == pytest.approx(0.1)
    assert "has sent nothing for 1 s" in trace.failure.cause and len(trace) > 100


@pytest.mark.parametrize("bus", ["is silent", "another build", "another node is sending Pedals"])
def test_nothing_is_sent_to_a_bus_that_is_not_this_ecus_alone(quick_forwarder, node, bus):
    cab = Senders(files.dbc(node))
    pedals = [cab.frame(cab.messages[0])] * ("Pedals" in bus)
    ecu = SimulatedEcu(node, tamper=lambda time_s, frames: [] if bus == "is silent" else frames + pedals * (time_s > 1))
    other = replace(node, library=node.library.with_tuning({"work_half_pedal_pct": 41}))
    with pytest.raises(SwashplateError, match=bus):
        in_real_time(quick_forwarder, other if bus == "another build" else node, ecu, "road")
    assert ecu.received == []
