"""pprof files, as the real `go tool pprof` reads them."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from rigs.report import Stack, Stacks
from rigs.waiting import TIMEOUT_SECONDS

# Debian's Go comes with the tool. Newer ones take a minute to compile it on first use.
PPROF = ("/usr/bin/go", "tool", "pprof")


def run_pprof(*arguments: object) -> str:
    command = [*PPROF, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Mapping:
    file: str
    build_id: str
    flags: str  # Such as `[FN][FL]`.


@dataclass(frozen=True)
class Frame:
    name: str
    file: str
    line: int
    inlined: bool  # Into the frame before it.
    address: int
    mapping: Mapping

    @property
    def plain_name(self) -> str:
        """Without the parameters that a Java method has where the file holds its overloads."""
        return self.name.partition("(")[0] if self.mapping.file.startswith("[java") else self.name


@dataclass(frozen=True)
class Sample:
    values: tuple[int, ...]
    frames: tuple[Frame, ...]  # Root first.
    labels: dict[str, str]


class Pprof:
    """What `pprof -raw` prints. Paths of files must hold no space."""

    def __init__(self, path: Path) -> None:
        sections = re.split(
            r"^(?:Samples:|Locations|Mappings)\n", run_pprof("-raw", path), flags=re.M
        )
        header, samples, locations, mappings = sections
        types, _, samples = samples.partition("\n")
        self.header = dict(line.split(": ", 1) for line in header.splitlines())
        self.sample_types = types.split()
        self.mappings = _parse_mappings(mappings)
        self.locations = _parse_locations(locations, self.mappings)
        self.samples = _parse_samples(samples, self.locations)

    @property
    def frames(self) -> set[Frame]:
        return {frame for frames in self.locations.values() for frame in frames}

    def stacks(self, threads: bool = False, lines: bool = False) -> Stacks:
        """As the folded file has them, with --threads and --lines."""
        counts: Counter[Stack] = Counter()
        for sample in self.samples:
            stack = [sample.labels["process"]] if "process" in sample.labels else []
            stack += [f"[{sample.labels['thread']}]"] if threads else []
            stack += [
                f"{frame.plain_name}:{frame.line}" if lines and frame.line else frame.plain_name
                for frame in sample.frames
            ]
            counts[tuple(name.replace(";", "_") for name in stack)] += sample.values[0]
        return Stacks(counts)


def _parse_mappings(text: str) -> dict[int, Mapping]:
    rows = re.findall(r"^(\d+): \S+ (.*) (\w*) (\S*)$", text, re.M)
    return {int(number): Mapping(*rest) for number, *rest in rows}


def _parse_locations(text: str, mappings: dict[int, Mapping]) -> dict[int, list[Frame]]:
    locations = {}
    heads = re.split(r"^ *(\d+): (0x\w+) M=(\d+) ", text, flags=re.M)[1:]
    for number, address, mapping, rest in zip(*[iter(heads)] * 4, strict=True):
        lines = re.findall(r"^ *(.*) (\S*?):(\d+)(?::\d+)? s=\d+", rest, re.M)
        locations[int(number)] = [
            Frame(name, file, int(line), depth > 0, int(address, 16), mappings[int(mapping)])
            for depth, (name, file, line) in enumerate(reversed(lines))
        ]
    return locations


def _parse_samples(text: str, locations: dict[int, list[Frame]]) -> list[Sample]:
    parts = re.split(r"^([ \d-]+): ([ \d]*)$", text, flags=re.M)[1:]
    return [
        Sample(
            tuple(map(int, values.split())),
            tuple(frame for each in reversed(ids.split()) for frame in locations[int(each)]),
            dict(re.findall(r"(\w+):\[(.*?)\](?= \w+:\[| *$)", labels, re.M)),
        )
        for values, ids, labels in zip(*[iter(parts)] * 3, strict=True)
    ]
