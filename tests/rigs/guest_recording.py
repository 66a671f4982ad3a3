"""Containers in a guest, which run one after the other while `--all` records them."""

import secrets
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rigs.bundle import SYSTEM_FOLDERS, Bundle, write_bundle
from rigs.guest import Guest
from rigs.report import Profile, Report

ARM64_LIBRARIES = "/usr/lib/aarch64-linux-gnu"

# Emulation is slow, so programs idle until the collector has read their files, and a wait starts
# no process.
FUNCTIONS = """
    trap 'tail -n +1 *.log' EXIT
    mkfifo /tmp/silence
    pause() { read -rt "${1-0.3}" <> /tmp/silence || true; }
    await_output() { until [[ $(< "$1.log") == *$2* ]]; do kill -0 $!; pause; done; }
    start() { # ID
        cp -a "$1" /tmp
        mkfifo "/tmp/$1.input"
        : > "$1.log"
        runc run --bundle "/tmp/$1" "$1" <> "/tmp/$1.input" > "$1.log" 2>&1 &
    }
    freeze() { { echo "$2" > "/sys/fs/cgroup/docker/$1/cgroup.freeze"; } 2> /dev/null || true; }
    warm_up() { # ID
        until read_cpu_time "$1" && ((used > 1000000)); do kill -0 $!; pause; done
        freeze "$1" 1
    }
    holds_map() { # ID
        for fd in /proc/$collector/fd/*; do
            [[ $fd -ef /tmp/$1/rootfs/tmp/perf-1.map ]] && return
        done
    }
    await_helper() { # ID; if it gives up, the report will say why
        for _ in {1..200}; do holds_map "$1" && return; pause 1; done
    }
    read_cpu_time() { { read -r _ used < "/sys/fs/cgroup/docker/$1/cpu.stat"; } 2> /dev/null; }
    run() { # ID MICROSECONDS: until it ends, says "done", or has had that much more CPU time
        read_cpu_time "$1"
        local goal=$((used + $2))
        freeze "$1" 0
        echo > "/tmp/$1.input"
        while read_cpu_time "$1" && ((used < goal)) && [[ $(< "$1.log") != *done* ]]; do pause; done
    }
"""


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    mounts: Mapping[str, Path] = field(default_factory=dict)
    cpu_seconds: float = 300
    gets_helper: bool = False
    is_gated: bool = True  # It prints "ready" and waits for a line. Others are frozen once warm.
    ends_frozen: bool = True  # So that it takes no CPU time from the later ones.
    id: str = field(default_factory=lambda: secrets.token_hex(32))


def write_guest_bundle(
    guest: Guest, folder: Path, command: Sequence[str], cgroup: str, mounts: Mapping[str, Path]
) -> None:
    """As write_bundle(), with the guest's own libraries and workloads."""

    def for_arm64(bundle: Bundle) -> None:
        foreign = [path for path in SYSTEM_FOLDERS if path.startswith("/usr/lib")]
        kept = [each for each in bundle.config["mounts"] if each["destination"] not in foreign]
        bundle.config["mounts"] = kept
        bundle.bind(ARM64_LIBRARIES, Path(ARM64_LIBRARIES))
        loader = bundle.root / "usr/lib/ld-linux-aarch64.so.1"
        loader.parent.mkdir(parents=True)
        loader.symlink_to(f"{ARM64_LIBRARIES}/{loader.name}")

    mounts = {"/app": guest.build / "workloads", **mounts}
    write_bundle(folder, command, cgroup, mounts, shape=for_arm64 if guest.is_arm64 else None)


def start_step(program: Program) -> str:
    wait = f"await_output {program.id} ready" if program.is_gated else f"warm_up {program.id}"
    return f"start {program.id}; {wait}"


def run_step(program: Program) -> str:
    run = f"run {program.id} {round(program.cpu_seconds * 1e6)}"
    return f"{run}; freeze {program.id} 1" if program.ends_frozen else run


def record_in_guest(
    guest: Guest,
    folder: Path,
    programs: Sequence[Program],
    *options: str,
    profiler: str = "jprof-bpf",
    first_step: str = "",
    last_step: str = "",
) -> list[Profile]:
    """The report stays in `folder`/report. `profiler` is a path in the guest's build folder.

    `first_step` runs once the programs are ready, and `last_step` after the recording.
    """
    for each in programs:
        write_guest_bundle(guest, folder / each.id, each.command, f"/docker/{each.id}", each.mounts)
    command = shlex.join([str(guest.build / profiler), "--all", "--output=report", *options])
    steps = [
        FUNCTIONS,
        *(start_step(each) for each in programs),
        first_step,
        f": > collector.log; {command} 2> collector.log & collector=$!",
        "await_output collector Sampling",
        *(f"await_helper {each.id}" for each in programs if each.gets_helper),
        *(run_step(each) for each in programs),
        "kill $collector; wait $collector",
        last_step,
    ]
    result = replace(guest, counts_instructions=True).run("\n".join(steps), folder)
    if result.returncode:
        raise RuntimeError(result.stdout)
    report = Report(folder / "report")
    return [report.profile(each.id) for each in programs]
