"""Values as Python has them.

They come from C as cells: None, a bool, int, float, str or bytes, or (state, count, text) for any other state. Decimals
come as text, and dates and times as counts. They go to C packed as (type, state, 64 bits, bytes).
"""

from __future__ import annotations

import enum
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, TypeAlias

from . import _native


class Type(enum.IntEnum):
    BOOLEAN = 1
    INT16 = 2
    INT32 = 3
    INT64 = 4
    UINT64 = 5
    FLOAT32 = 6
    FLOAT64 = 7
    DECIMAL = 8
    DATE = 9
    TIME = 10
    TIMESTAMP = 11
    TIMESTAMP_UTC = 12
    BYTES = 13
    TEXT = 14


class Absent(enum.Enum):
    """A value that the log does not carry. Neither is NULL, which is None."""

    UNCHANGED = 2
    NOT_SENT = 3


@dataclass(frozen=True)
class Spelled:
    """A date or timestamp that `datetime` cannot hold, such as "infinity", "0000-00-00" or a year BC."""

    text: str
    type: Type
    count: int
    """Days or microseconds since 1970. Unless `exact`, it is only the greatest count that sorts before the value."""
    exact: bool


Value: TypeAlias = bool | int | float | Decimal | date | datetime | timedelta | bytes | str | Spelled | Absent | None

_PRESENT, _NULL, _SPELLED = 0, 1, 4
_DAY, _MICROSECOND = timedelta(days=1), timedelta(microseconds=1)
_EPOCHS: dict[Type, tuple[date, timedelta]] = {
    Type.DATE: (date(1970, 1, 1), _DAY),
    Type.TIMESTAMP: (datetime(1970, 1, 1), _MICROSECOND),
    Type.TIMESTAMP_UTC: (datetime(1970, 1, 1, tzinfo=timezone.utc), _MICROSECOND),
}


def _from_count(kind: Type, count: int) -> Value:
    epoch, unit = _EPOCHS[kind]
    try:
        return epoch + count * unit
    except OverflowError:
        return Spelled(_native.value_text((kind, _PRESENT, count, b"")), kind, count, exact=True)


def unpack(kind: Type, cell: _native.Cell) -> Value:
    if cell is None:
        return None
    if isinstance(cell, tuple):
        state, count, text = cell
        return Spelled(text, kind, count, exact=False) if state == _SPELLED else Absent(state)
    if kind in _EPOCHS:
        return _from_count(kind, cell)
    value: Value = Decimal(cell) if kind == Type.DECIMAL else cell * _MICROSECOND if kind == Type.TIME else cell
    return value


_TYPES: dict[type, Type] = {
    bool: Type.BOOLEAN,
    int: Type.INT64,
    float: Type.FLOAT64,
    Decimal: Type.DECIMAL,
    datetime: Type.TIMESTAMP,
    date: Type.DATE,
    timedelta: Type.TIME,
    bytes: Type.BYTES,
    str: Type.TEXT,
}
_FAMILIES = {Type.INT16: Type.INT64, Type.INT32: Type.INT64, Type.UINT64: Type.INT64, Type.FLOAT32: Type.FLOAT64}


def type_of(value: object) -> Type | None:
    """The widest type that has values of this class, if any does."""
    if isinstance(value, Spelled):
        return value.type
    if isinstance(value, datetime) and value.tzinfo:
        return Type.TIMESTAMP_UTC
    return next((kind for held, kind in _TYPES.items() if isinstance(value, held)), None)


def is_of_type(value: object, kind: Type) -> bool:
    return type_of(value) == _FAMILIES.get(kind, kind)


def _integer(kind: Type, value: int) -> int:
    if not (0 <= value < 2**64 if kind == Type.UINT64 else -(2**63) <= value < 2**63):
        raise OverflowError(f"{value} is outside the range of {kind.name}")
    return value


def _count(kind: Type, value: date) -> int:
    epoch, unit = _EPOCHS[kind]
    return (value - epoch) // unit


_BITS: dict[Type, Callable[[Type, Any], int]] = {
    Type.BOOLEAN: _integer,
    Type.INT64: _integer,
    Type.FLOAT64: lambda _, value: int.from_bytes(struct.pack(">d", value), "big"),
    Type.TIME: lambda kind, value: _integer(kind, value // _MICROSECOND),
    **dict.fromkeys(_EPOCHS, _count),
}


def pack(kind: Type, value: Value) -> _native.Packed:
    if value is None:
        return kind, _NULL, 0, b""
    if not is_of_type(value, kind):
        raise TypeError(f"{value!r} is not a value of the type {kind.name}")
    if isinstance(value, Spelled):
        return kind, _PRESENT if value.exact else _SPELLED, value.count, value.text.encode()
    if isinstance(value, Decimal):
        value = "NaN" if value.is_nan() else format(value, "f")
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    if isinstance(value, bytes):
        return kind, _PRESENT, 0, value
    return kind, _PRESENT, _BITS[_FAMILIES.get(kind, kind)](kind, value), b""
