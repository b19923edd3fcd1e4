"""The board's program under ASan and UBSan, spoken to as docs/reference/pil-protocol.md says."""

import platform
import struct
import subprocess

import pytest

from swashplate.pil.frames import decode, encode
from swashplate.plant.signals import Command, Measurement, layout
from tests.first_sample import first_sample

HELLO, START, STEP, TIMED_STEP, REFUSED, REPLY = 1, 2, 3, 4, 0x7F, 0x80


@pytest.fixture(scope="module")
def ask(sanitized_firmware):
    def ask(*requests):
        line = b"".join(encode(struct.pack("<III", *request[:3]) + request[3]) for request in requests)
        answers = subprocess.check_output([sanitized_firmware], input=line).split(b"\0")
        return [(*struct.unpack_from("<III", each), each[12:]) for each in map(decode, filter(None, answers))]

    return ask


@pytest.fixture(scope="module")
def bodies(quick):
    """To start `pi` in equilibrium, and to step it with an error that it integrates."""
    scenario = quick.project.scenario("deterministic")
    measurement, command = first_sample(quick.project.loop, scenario)
    measured = struct.pack(layout(Measurement), *measurement._replace(ratio_ref=measurement.ratio_ref + 0.01))
    return bytes(4) + measured + struct.pack(layout(Command), *command), measured


def test_hello_names_the_protocol_the_build_and_the_kernel(ask, quick):
    ((*header, body),) = ask((HELLO, 7, 9, b""))
    version, build, _, kernel = struct.unpack("<I16s64s64s", body)
    assert (header, version, build.decode()) == ([HELLO | REPLY, 7, 9], 1, quick.library.build_id)
    assert kernel.split()[:2] == [b"Linux", platform.release()[:40].encode()]


def test_a_repeated_or_late_request_never_steps_the_controller(ask, bodies):
    start, one, two = (START, 7, 1, bodies[0]), (STEP, 7, 2, bodies[1]), (STEP, 7, 3, bodies[1])
    started, first, second = ask(start, one, two)
    assert first[3] != second[3]
    assert ask(start, start, one, one, start, two, one, two) == [started, started, first, first, second, second]


def test_timing_a_step_does_not_change_it(ask, bodies):
    plain, timed = (
        ask((START, 7, 1, bodies[0]), *((kind, 7, number, bodies[1]) for number in range(2, 9)))[1:]
        for kind in (STEP, TIMED_STEP)
    )
    assert [answer[3][:-16] for answer in timed] == [answer[3] for answer in plain]


def test_what_cannot_be_carried_out_is_refused_and_the_run_goes_on(ask, bodies):
    start, step = (START, 7, 1, bodies[0]), (STEP, 7, 2, bodies[1])
    wrong = [
        (STEP, 8, 2, bodies[1]),
        (STEP, 7, 3, bodies[1]),
        (STEP, 7, 2, bodies[1][:-1]),
        (START, 8, 1, b"\x63" + bodies[0][1:]),
        (START, 8, 1, bodies[0] + b"x"),
        (99, 7, 2, bodies[1]),
    ]
    _, *refusals, last = ask(start, *wrong, step)
    assert refusals == [(REFUSED | REPLY, *request[1:3], b"") for request in wrong]
    assert last == ask(start, step)[-1]
    assert ask((STEP, 0, 1, bodies[1])) == [(REFUSED | REPLY, 0, 1, b"")]


def test_an_echo_of_its_own_answer_is_ignored(ask):
    assert ask(*ask((HELLO, 1, 1, b""))) == []
