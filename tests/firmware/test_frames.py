"""The board's framing against the host's, and the host's against the cobs library."""

import random
import subprocess
import zlib
from pathlib import Path

import pytest
from cobs import cobs

from swashplate.pil.frames import decode, encode

LONGEST = 200


@pytest.fixture(scope="module")
def reframed(sanitized):
    program = sanitized(Path(__file__).with_name("frame_filter.c"))
    return lambda line: subprocess.run([program], input=line, capture_output=True, check=True).stdout


def test_the_host_and_the_cobs_library_read_each_other():
    draw = random.Random(1)
    for length in range(600):
        for message in (draw.randbytes(length), bytes(length), b"\xff" * length):
            content = message + zlib.crc32(message).to_bytes(4, "little")
            assert cobs.decode(encode(message)[1:-1]) == content
            assert decode(cobs.encode(content)) == message


def test_messages_of_every_length_come_back_in_the_same_frames(reframed):
    draw = random.Random(1)
    fillings = (draw.randbytes, bytes, lambda n: b"\xff" * n, lambda n: bytes(draw.choices(b"\0\1", k=n)))
    line = b"".join(encode(fill(length)) for length in range(1, LONGEST + 1) for fill in fillings)
    assert reframed(line) == line


def test_both_sides_drop_a_frame_with_any_bit_flipped_and_read_the_next(reframed):
    frame, following = encode(bytes(range(20)) * 2), encode(b"next")
    flipped = [
        frame[:at] + bytes([frame[at] ^ 1 << bit]) + frame[at + 1 :]
        for at in range(1, len(frame) - 1)
        for bit in range(8)
    ]
    assert reframed(b"".join(each + following for each in flipped)) == following * len(flipped)
    assert not any(decode(part) for each in flipped for part in each.split(b"\0"))


def test_frames_that_are_too_long_or_cut_short_are_dropped(reframed):
    good = encode(b"good")
    bad = [encode(b"x" * length) for length in (LONGEST + 1, LONGEST + 2, 254, 5000)]
    bad += [good[:end] for end in range(len(good) - 1)]
    assert reframed(b"".join(each + good for each in bad)) == good * len(bad)
