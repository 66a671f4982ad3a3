"""The labels, times and totals in pushed requests and in a store's windows."""

import gzip
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Part:
    """One profile of a request."""

    id: bytes
    labels: dict[str, str]
    start_ns: int  # Of its window, or a little later if that was split.
    samples: int  # For an event of waits, their nanoseconds.
    period_type: str
    pprof: bytes = field(default=b"", repr=False)  # The gzipped file, if it is for Pyroscope.


def parts_of(path: str, body: bytes) -> list[Part]:
    """`body` is not compressed."""
    return _otlp_parts(body) if "/v1development/" in path else _pyroscope_parts(body)


def start_and_samples(window: Path) -> tuple[int, int]:
    return _pprof_facts(window.read_bytes())[:2]


def _pyroscope_parts(body: bytes) -> list[Part]:
    return [
        Part(profile[2][0], _labels(series[1]), *_pprof_facts(profile[1][0]), profile[1][0])
        for series in map(_fields, _fields(body)[1])
        for profile in map(_fields, series[2])
    ]


def _otlp_parts(body: bytes) -> list[Part]:
    request = _fields(body)
    strings = _fields(request[2][0])[5]
    return [
        Part(
            profile[7][0],
            _labels(_fields(resource[1][0])[1], is_wrapped=True),
            sum(profile[3]),
            sum(_first_value(_fields(sample)[4]) for sample in profile[2]),
            _type_name(profile[5], strings),
        )
        for resource in map(_fields, request[1])
        for scope in map(_fields, resource[2])
        for profile in map(_fields, scope[2])
    ]


def _labels(messages: list[bytes], is_wrapped: bool = False) -> dict[str, str]:
    return {
        label[1][0].decode(): (_fields(label[2][0])[1] if is_wrapped else label[2])[0].decode()
        for label in map(_fields, messages)
    }


def _type_name(value_types: list[bytes], strings: list[bytes]) -> str:
    return "".join(strings[_fields(each)[1][0]].decode() for each in value_types)


def _pprof_facts(packed: bytes) -> tuple[int, int, str]:
    profile = _fields(gzip.decompress(packed))
    samples = sum(_first_value(_fields(sample)[2]) for sample in profile[2])
    return sum(profile[9]), samples, _type_name(profile[11], profile[6])


def _first_value(values: list[int | bytes]) -> int:
    return _varint(values[0], 0)[0] if isinstance(values[0], bytes) else values[0]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def _fields(message: bytes) -> dict[int, list[Any]]:
    """Of a protobuf message, by number."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        number, kind = divmod(key, 8)
        if kind == 1:
            fields[number].append(int.from_bytes(message[at : at + 8], "little"))
            at += 8
            continue
        value, at = _varint(message, at)
        fields[number].append(message[at : at + value] if kind == 2 else value)
        at += value if kind == 2 else 0
    return fields
