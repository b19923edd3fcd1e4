"""Frames on the serial line: a zero byte, the message and its CRC-32 in COBS encoding, and a zero byte."""

import struct
import zlib

from cobs import cobs

_CRC = struct.Struct("<I")


def encode(message: bytes) -> bytes:
    return b"\0" + bytes(cobs.encode(message + _CRC.pack(zlib.crc32(message)))) + b"\0"


def decode(frame: bytes) -> bytes | None:
    """The message in a frame that has lost its zero bytes, or None if it is damaged."""
    try:
        content = bytes(cobs.decode(frame))
    except cobs.DecodeError:
        return None
    message = content[: -_CRC.size]
    return message if content[-_CRC.size :] == _CRC.pack(zlib.crc32(message)) else None
