"""Frames on the serial line: a zero byte, the message and its CRC-32 in COBS encoding, and a zero byte."""

import struct
import zlib

_CRC = struct.Struct("<I")
_FULL_BLOCK = 254  # COBS counts the bytes up to the next zero in one byte. A block of this length stands for no zero.


def encode(message: bytes) -> bytes:
    frame = bytearray(1)
    for run in (message + _CRC.pack(zlib.crc32(message))).split(b"\0"):
        for start in range(0, len(run) + 1, _FULL_BLOCK):
            block = run[start : start + _FULL_BLOCK]
            frame += bytes([len(block) + 1]) + block
    return bytes(frame) + b"\0"


def decode(frame: bytes) -> bytes | None:
    """The message in a frame that has lost its zero bytes, or None if it is damaged."""
    content, at = b"", 0
    while at < len(frame):
        end = at + frame[at]
        if not at < end <= len(frame):
            return None
        content += frame[at + 1 : end] + b"\0" * (frame[at] <= _FULL_BLOCK and end < len(frame))
        at = end
    message = content[: -_CRC.size]
    return message if content[-_CRC.size :] == _CRC.pack(zlib.crc32(message)) else None
