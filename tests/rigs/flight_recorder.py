"""JFR files, as the JDK's own `jfr print` reads them."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from rigs.jdk import Jdk
from rigs.paths import CACHE
from rigs.report import TRUNCATED, Stack
from rigs.waiting import TIMEOUT_SECONDS

CONVERTER = CACHE / "jfr-converter/jfr-converter.jar"
MISSION_CONTROL = CACHE / "mission-control"
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
PRIMITIVES = {each[0].upper(): each for each in "byte char short int float double".split()}
PRIMITIVES |= {"J": "long", "Z": "boolean"}

Event = dict[str, Any]


def run_tool(*command: object) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]!r}\n{done.stderr.decode()}")
    return done.stdout.decode()


def print_events(jdk: Jdk, path: Path, *types: str) -> list[Event]:
    """Each event's fields, and its "type"."""
    flags = [
        f"-J{flag}" for flag in (*QUICK_START, "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8")
    ]
    options = ("--json", "--stack-depth", 4096, "--events", ",".join(types))
    printed = json.loads(run_tool(jdk.home / "bin/jfr", *flags, "print", *options, path))
    return [each["values"] | {"type": each["type"]} for each in printed["recording"]["events"]]


def class_name(printed: Event) -> str:
    """As jprof-bpf spells it: without what makes a hidden or generated class unique."""
    name = re.sub(r"(\$\d+)?([+./]0x[0-9a-f]+|[./]\d+)+(?=;?$)", "", printed["name"])
    element = name.lstrip("[").replace("/", ".")
    element = re.sub(r"(jdk\.proxy|\$Proxy|\.Generated[A-Za-z]+Accessor)\d+", r"\1", element)
    if not (dimensions := name.count("[")):
        return element
    return (PRIMITIVES.get(element) or element[1:-1]) + "[]" * dimensions


def frame_name(frame: Event, lines: bool) -> str:
    method = frame["method"]
    if frame["type"] == "Kernel":
        return f"{method['name']}_[k]"
    if frame["type"] in ("Native", "C++") and method["descriptor"] == "()L;":
        return str(method["name"]).replace(";", "_")
    line = f":{frame['lineNumber']}" if lines and frame["lineNumber"] > 0 else ""
    return f"{class_name(method['type'])}.{method['name']}{line}"


def thread_of(event: Event) -> Event:
    return event.get("sampledThread") or event.get("eventThread") or {}


def stack_of(event: Event, lines: bool = False) -> Stack:
    """As a folded file has it with --threads, but without a process or an ending."""
    trace = event["stackTrace"] or {"truncated": True, "frames": []}
    name = thread_of(event).get("javaName") or thread_of(event).get("osName")
    rows = [f"[{name}]"] if name and not name.startswith("[tid=") else []
    frames = [frame_name(frame, lines) for frame in reversed(trace["frames"])]
    if frames and re.fullmatch(r"break_\w+|truncated", frames[0]):
        return (*rows, TRUNCATED, *frames[1:])
    return (*rows, *[TRUNCATED] * trace["truncated"], *frames)


def microseconds(duration: str) -> float:
    """Of a text such as `PT1M2.5S`."""
    units = {"H": 3600e6, "M": 60e6, "S": 1e6}
    return sum(float(n) * units[unit] for n, unit in re.findall(r"([\d.]+)([HMS])", duration))
