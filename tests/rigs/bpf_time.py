"""The time and memory that BPF takes, as the kernel counts them."""

import contextlib
import ctypes
import json
import subprocess
from pathlib import Path

SYS_BPF = 321
BPF_ENABLE_STATS = 32
BPF_STATS_RUN_TIME = bytes(4)


def bpf_call(command: int, attributes: bytes) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    result: int = libc.syscall(SYS_BPF, command, attributes, len(attributes))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"BPF's command {command} failed")
    return result


def time_bpf_programs() -> int:
    """The kernel does so for as long as this process holds the descriptor that is returned."""
    return bpf_call(BPF_ENABLE_STATS, BPF_STATS_RUN_TIME)


def bpf_program_ids(pid: int) -> dict[str, int]:
    """By name."""
    ids = {int(info["prog_id"]) for info in _descriptors(pid) if "prog_id" in info}
    show = ("bpftool", "--json", "prog", "show", "id")
    return {json.loads(subprocess.check_output((*show, str(each))))["name"]: each for each in ids}


def bpf_nanoseconds(pid: int, except_id: int = 0) -> int:
    """The time that the kernel has counted for the BPF programs of a process."""
    programs = [info for info in _descriptors(pid) if "run_time_ns" in info]
    return sum(int(info["run_time_ns"]) for info in programs if int(info["prog_id"]) != except_id)


def process_seconds(pid: int) -> float:
    """Of its threads. A collector that has settled starts no worker."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def bpf_runs(pid: int) -> int:
    return sum(int(info.get("run_cnt", 0)) for info in _descriptors(pid))


def bpf_map_bytes(pid: int) -> int:
    maps = {info["map_id"]: int(info["memlock"]) for info in _descriptors(pid) if "map_id" in info}
    return sum(maps.values())


def _descriptors(pid: int) -> list[dict[str, str]]:
    found = []
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            fields = [line.partition(":") for line in info.read_text().splitlines()]
            found.append({name: value for name, _, value in fields})
    return found
