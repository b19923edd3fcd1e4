"""The cyclic messages, as cantools and AUTOSAR's E2E library read and write them."""

import random

import e2e.p11
import numpy as np
import pytest

from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.pil.can_drive import Frame
from swashplate.plant.signals import Status
from tests.ecu.bench import Bench, data_id, drive, scenario_file

CLAIM = EXTENDED | 0x18EEFF03


def test_it_claims_its_address_and_waits_before_it_sends(node):
    bench = Bench(node)
    bench.wait(0.1)
    claim, first, *_ = bench.sent
    assert claim.id == CLAIM and first.time_s - claim.time_s >= 0.25
    assert bench.last("forward_ma") == bench.last("reverse_ma") == 0 and bench.last("parking_brake") == 1


def test_each_message_keeps_its_cycle_and_passes_profile_11(bench):
    frames = bench.wait(3)
    own = [each for each in bench.dbc.messages if each.senders == ["Drive"] and each.cycle_time]
    assert {each.id for each in frames} == {each.frame_id | EXTENDED for each in own}
    for message in own:
        sent = bench.frames_of(message.name, frames)
        assert np.diff([each.time_s for each in sent]) == pytest.approx(message.cycle_time / 1000)
        if message.name not in ("TSC1", "DM1"):
            assert all(e2e.p11.e2e_p11_check(bytearray(each.data), data_id(message)) for each in sent)
            assert set(np.diff([message.decode(each.data)[f"{message.name}Counter"] for each in sent]) % 15) == {1}


def test_the_bus_load_is_as_stated_and_within_its_budget(bench):
    received = sum(1000 / each.cycle_time for each in bench.messages)
    load_pct = 100 * (received + len(bench.wait(1))) * 160 / 250_000
    assert load_pct == pytest.approx(bench.node.bus.load_pct(250_000)) and load_pct <= 30


def test_tsc1_asks_for_the_levers_speed_with_its_counter_and_checksum(bench):
    bench.values["engine_lever_rpm"] = bench.values["pump_rpm"] = 1712.25
    frames = bench.frames_of("TSC1", bench.wait(3))
    assert frames[-1].id == EXTENDED | 0x0C000003
    assert frames[-1].data[:7] == bytes([0b11_10_10_01, 0x82, 0x35, 0xFF, 7, 0xFF, 0xFF])  # 0x3582 / 8 rev/min
    assert set(np.diff([each.data[7] & 15 for each in frames]) % 8) == {1}
    for frame in frames:
        total = sum(frame.data[:7]) + (frame.data[7] & 15) + 0x0C + 0x03
        assert frame.data[7] >> 4 == ((total >> 6 & 3) + (total >> 3) + total) & 7


@pytest.mark.parametrize(
    ("signal", "code", "output", "bit"),
    [
        ("drive_pedal_pct", "not available", "failed_controls", 1),
        ("seat", "error", "failed_controls", 32),
        ("seat", "not available", "failed_controls", 32),
        ("pressure_bar", "error", "failed_signals", 2),
        ("pump_rpm", "not available", "failed_signals", 4),
        ("pump_rpm", 0xFB00 / 8, "failed_signals", 4),
    ],
)
def test_a_code_in_place_of_a_value_is_a_bad_sample(bench, signal, code, output, bit):
    good, bench.values[signal] = bench.values.get(signal, 0), code
    bench.wait(0.05)
    bench.values[signal] = good
    bench.wait(1)
    assert bench.last(output) == 0
    bench.values[signal] = code
    bench.wait(0.5)
    assert bench.last(output) & bit


def flipped(frame, bit):
    return frame._replace(data=(int.from_bytes(frame.data) ^ 1 << bit).to_bytes(8))


def test_no_single_flipped_bit_gets_through(bench):
    bench.values["service_switch"] = 1
    for bit in range(64):
        bench.values["engine_lever_rpm"] = 2000
        bench.tamper = lambda name, frame, bit=bit: [flipped(frame, bit) if name == "Switches" else frame]
        frames = bench.wait(0.05)
        bench.values["engine_lever_rpm"], bench.tamper = 1500, lambda name, frame: [frame]
        frames += bench.wait(0.2)
        assert {each.data[1:3] for each in bench.frames_of("TSC1", frames)} == {(8 * 1500).to_bytes(2, "little")}
    assert bench.last("drive_state") == "READY"


def spoiling(how, node, name):
    """From 7 s on."""
    identifier, earlier = next(each.id for each in node.bus.received if each.name == name), []

    def tamper(time_s, frames):
        (frame,), others = ([each for each in frames if (each.id == identifier) == own] for own in (True, False))
        if time_s < 7:
            earlier.append(frame)
            return frames
        return others + how(frame, earlier, round(time_s * 20))

    return tamper


SPOILED = {
    "silent": lambda frame, earlier, sample: [],
    "repeated": lambda frame, earlier, sample: earlier[-1:],
    "replayed in turn": lambda frame, earlier, sample: [earlier[-1 - sample % 2]],
    "corrupt": lambda frame, earlier, sample: [flipped(frame, sample % 64)],
    "mostly corrupt": lambda frame, earlier, sample: [flipped(frame, 9) if sample % 3 else frame],
    "short": lambda frame, earlier, sample: [frame._replace(data=frame.data[:7])],
    "from another address": lambda frame, earlier, sample: [frame._replace(id=frame.id + 1)],
    "from two senders": lambda frame, earlier, sample: [frame, earlier[sample % 60]],
}


@pytest.mark.parametrize(
    ("name", "how", "status"),
    [
        *(("Pedals", how, Status.LINK_LOST) for how in SPOILED),
        ("Switches", "silent", Status.LINK_LOST),
        ("Readings", "repeated", Status.STALE_SENSORS),
        ("EEC1", "silent", Status.STALE_SENSORS),
    ],
)
def test_a_message_that_stays_bad_ends_in_a_ramped_stop(quick_forwarder, node, tmp_path, name, how, status):
    trace, _ = drive(quick_forwarder, node, scenario_file(tmp_path), spoiling(SPOILED[how], node, name))
    assert trace["speed_kmh"][140] > 3 and trace["status"][140 + 15] == status
    assert_stops_gently(trace)
    assert not trace["monitor_findings"].any()


def assert_stops_gently(trace):
    assert abs(trace["speed_kmh"][-1]) < 0.05 and trace["apply_parking_brake"][-1] == 1
    assert np.diff(trace["speed_kmh"]).min() / 3.6 / 0.05 > -2.5  # The forwarder's limit is 2 m/s², less overshoot.


def test_silence_stops_it_as_soon_as_the_qualified_fault_does(quick_forwarder, node, tmp_path):
    trace, _ = drive(quick_forwarder, node, scenario_file(tmp_path), spoiling(SPOILED["silent"], node, "Pedals"))
    qualified = quick_forwarder.sil("pi", scenario_file(tmp_path, fault="fault_link")).trace
    assert np.argmax(trace["status"] == Status.LINK_LOST) == np.argmax(qualified["status"] == Status.LINK_LOST) > 140


def test_a_node_that_loses_its_address_parks_before_it_falls_silent(quick_forwarder, node, tmp_path):
    def contest(time_s, frames):
        return frames + [Frame(CLAIM, bytes(8))] * (time_s >= 7)

    trace, frames = drive(quick_forwarder, node, scenario_file(tmp_path, seconds=20), contest)
    assert trace["speed_kmh"][140] > 3 and "sent nothing" in trace.failure.cause
    assert_stops_gently(trace)
    own = [each for each in frames if each.id & 0xFF == 3 and each.data != bytes(8)]
    assert own[-1].id == EXTENDED | 0x0C000003 and own[-1].data[0] & 3 == 0  # TSC1 lets the engine go
    assert [each.data for each in frames if each.id == CLAIM - 3 + 0xFE] == [node.name.to_bytes(8, "little")]


def test_a_flood_of_other_frames_changes_nothing_of_the_drive(quick_forwarder, node, tmp_path):
    rng = random.Random(1)
    identifiers = [node.xcp_ids[0], *(EXTENDED | each for each in (0x18EA03F9, 0x18EAFFF9, 0x1CEC03F9)), 0x123]
    requests = [pgn.to_bytes(3, "little") for pgn in (0xFECA, 0xFECB, 0xFECC, 0xFECD, 0xFED3, 0xEE00)]
    starts = [*requests, *(bytes([code, 0, 0, 0]) for code in range(0xD3, 0x100))]
    junk = [Frame(rng.choice(identifiers), rng.choice(starts) + rng.randbytes(4)) for _ in range(500)]
    junk.append(Frame(CLAIM, b"\xff" * 8))
    path = scenario_file(tmp_path, seconds=8)
    flooded, _ = drive(quick_forwarder, node, path, lambda time_s, frames: rng.sample(junk, 100) + frames)
    assert flooded.to_csv() == drive(quick_forwarder, node, path)[0].to_csv()
