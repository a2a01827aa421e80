"""The server's text for a value, turned into the form that JSON lines give it, with no help from rowtap."""

import base64
import re
import struct
from collections.abc import Callable
from typing import NamedTuple


class Column(NamedTuple):
    name: str
    parse: Callable  # from the bytes that the server sent
    generated: bool = False

    def comparable(self, value):
        """Text that is equal only for equal values. Python itself holds that True == 1 and 0.0 == -0.0."""
        if self.parse in (float32, float64) and type(value) in (int, float):
            value = struct.unpack("f", struct.pack("f", value))[0] if self.parse is float32 else float(value)
        return repr(value)


def text(raw):
    return raw.decode()


def binary(raw):
    return base64.b64encode(raw).decode()


def float64(raw):
    return raw.decode() if raw in (b"NaN", b"Infinity", b"-Infinity") else float(raw)


def float32(raw):
    return float64(raw)


def time(raw):
    return re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", raw.decode())


def timestamp(raw):
    return time(raw).replace(" ", "T", 1)


def parse_rows(columns, rows):
    return [
        [None if raw is None else column.parse(raw) for column, raw in zip(columns, row, strict=True)] for row in rows
    ]
