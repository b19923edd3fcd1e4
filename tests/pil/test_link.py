"""The host's link against the board's real C, over a cable that misbehaves."""

import fcntl
import itertools
import json
import os
import random
import re
import select
import struct
import subprocess
import termios
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial
from typer.testing import CliRunner

from swashplate import SwashplateError
from swashplate.pil import link
from swashplate.pil.frames import decode, encode
from swashplate.pil.serial_port import connect
from swashplate.workflow.cli.app import app
from tests.pil.terminals import pseudo_terminal


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(link, "TIMEOUT_S", 1.5)


def refusal(quick, port):
    with pytest.raises(SwashplateError) as error, connect(str(port), quick.library.build_id):
        pass
    assert str(error.value).startswith(f"{port}: ")
    return str(error.value)


@pytest.mark.parametrize("controller", ["ann", "mpc"])
def test_a_faulty_line_gives_the_trace_of_a_clean_one(quick, cable, controller):
    draw, faults = random.Random(1), Counter()

    def tamper(_cable, frame, to_board):
        (fault,) = draw.choices(["none", "corrupted", "dropped", "duplicated"], [97, 1, 1, 1])
        faults[fault, to_board] += 1
        damaged = bytearray(frame)
        damaged[draw.randrange(len(frame))] ^= draw.randrange(1, 256)
        return {"none": [frame], "corrupted": [damaged], "dropped": [], "duplicated": [frame, frame]}[fault]

    faulty = quick.pil(controller, "stochastic", cable(tamper).port)
    assert faulty.trace.to_csv() == quick.sil(controller, "stochastic").trace.to_csv()
    assert len(faults) == 8 and min(faults.values()) >= 5


def test_garbage_split_reads_and_a_second_run(quick, cable, short_scenario):
    draw, greeted = random.Random(2), set()

    def tamper(_cable, frame, to_board):
        garbage = [] if to_board in greeted else [b"board login: " + draw.randbytes(3000) + b"x" * 500]
        greeted.add(to_board)
        cuts = [0, *sorted(draw.sample(range(1, len(frame)), 2)), len(frame)]
        return garbage + [frame[start:end] for start, end in itertools.pairwise(cuts)]

    port = cable(tamper).port
    for controller in ("ann", "ann", "pi"):
        expected = quick.sil(controller, short_scenario).trace.to_csv()
        assert quick.pil(controller, short_scenario, port).trace.to_csv() == expected


def test_a_missing_port_a_file_and_a_busy_port(quick, cable, tmp_path):
    assert "no such port" in refusal(quick, tmp_path / "ttyACM9")
    (tmp_path / "file").write_text("mine")
    assert "not a serial port" in refusal(quick, tmp_path / "file")
    assert (tmp_path / "file").read_text() == "mine"
    port = cable().port
    with connect(port, quick.library.build_id):
        assert re.search("busy.*ModemManager", refusal(quick, port))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda frame: [], "is silent"),
        (lambda frame: [frame] * bool(decode(frame.strip(b"\0"))), "only echoes"),
        (lambda frame: [b"$GPGGA,\x1b[2J\r\n"], "not this firmware at 115200 baud. It sent '"),
    ],
)
def test_a_port_with_no_firmware_behind_it(quick, cable, impatient, answer, message):
    said = refusal(quick, cable(lambda _, frame, to_board: [frame] if to_board else answer(frame), ["cat"]).port)
    assert message in said and said.isprintable()


def test_a_line_that_is_blocked_for_longer_than_one_write_recovers(quick, cable):
    port = cable().port
    with connect(port, quick.library.build_id) as (board, identity), serial.Serial(port) as line:
        termios.tcflow(line, termios.TCOOFF)
        release = threading.Timer(1.2, termios.tcflow, (line, termios.TCOON))
        release.start()
        try:
            assert board.greet() == identity
        finally:
            release.join()


def test_unsent_bytes_are_discarded_so_that_closing_does_not_wait_for_them():
    """A pseudo-terminal never waits on closing, but in packet mode it tells its other end of a discard."""
    with pseudo_terminal() as (far_end, port):
        fcntl.ioctl(far_end, termios.TIOCPKT, struct.pack("i", 1))
        with pytest.raises(SwashplateError, match="is silent"), connect(port, "any", timeout_s=0.1):
            pass
        assert os.read(far_end, 1)[0] & termios.TIOCPKT_FLUSHWRITE


def test_another_reader_is_named_and_not_taken_for_an_unplugged_board(quick, cable, impatient, monkeypatch):
    def loses_the_race(*descriptors_and_timeout):
        ready = select.select(*descriptors_and_timeout)
        for descriptor in ready[0]:
            os.read(descriptor, 4096)
        return ready

    monkeypatch.setattr(serial.serialposix, "select", SimpleNamespace(select=loses_the_race, error=OSError))
    assert re.search("is silent.*Another program.*ModemManager", refusal(quick, cable().port))


def test_a_real_getty_is_recognised(quick, null_modem, impatient):
    port, console = null_modem
    command = ["/sbin/agetty", "--noissue", "--login-program", "/bin/false", "--keep-baud", "115200,57600", "-"]
    terminal = os.open(console, os.O_RDWR | os.O_NOCTTY)
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, start_new_session=True) as getty:
        os.close(terminal)
        try:
            with serial.Serial(port, timeout=30) as line:  # its first prompt is long gone when a user connects
                assert line.read_until(b"login:").endswith(b"login:")
            assert "a login prompt holds the board's port" in refusal(quick, port)
        finally:
            getty.kill()


@pytest.mark.parametrize(
    ("at", "bytes_instead", "message"), [(12, b"\x09", "speaks protocol 9, not 1"), (16, b"0" * 16, "build 0{16}, not")]
)
def test_other_firmware_is_refused(quick, cable, at, bytes_instead, message):
    def tamper(_cable, frame, to_board):
        content = frame if to_board else decode(frame.strip(b"\0"))
        return [frame if to_board else encode(content[:at] + bytes_instead + content[at + len(bytes_instead) :])]

    with pytest.raises(SwashplateError, match=message):
        quick.pil(port=cable(tamper).port)


def failing_after(steps, mishap, answer):
    """Passes frames for this many steps. Then `mishap` befalls the cable, and `answer` replaces the board's."""
    answered = set()

    def tamper(cable, frame, to_board):
        kind, _, sequence = link.HEADER.unpack_from(decode(frame.strip(b"\0")) or bytes(12))
        if kind == link.Kind.TIMED_STEP and sequence not in answered:
            answered.add(sequence)
            if len(answered) == steps + 1:
                mishap(cable)
        return [frame] if to_board or len(answered) <= steps else answer(frame)

    return tamper


@pytest.mark.parametrize(
    ("steps", "mishap", "answer", "message"),
    [
        (12, lambda cable: cable.restart_board(), lambda frame: [frame], "the board restarted"),
        (12, lambda cable: cable.unplug(), lambda frame: [], "was unplugged"),
        (0, lambda cable: cable.unplug(), lambda frame: [], "was unplugged"),
        (12, lambda cable: None, lambda frame: [], "stopped answering"),
        (12, lambda cable: None, lambda frame: [b"U-Boot SPL\r\n"], "It may be rebooting"),
    ],
)
def test_a_run_that_is_cut_short_keeps_its_trace(quick, cable, impatient, steps, mishap, answer, message):
    port = cable(failing_after(steps, mishap, answer)).port
    result = CliRunner().invoke(app, ["pil", quick.project.source, "--out", str(quick.out), "--port", port, "--json"])
    row = json.loads(result.stdout)
    assert result.exit_code == 1 and message in result.stderr and message in row["failure"]
    assert row["partial"] and row["mse"] is None

    kept = Path(re.search(r"kept in (.*)\.", result.stderr)[1])
    header, *whole = quick.sil().trace.to_csv().splitlines()
    assert kept.read_text().splitlines() == [f"{header},partial", *(f"{line},1.0" for line in whole[:steps])]
