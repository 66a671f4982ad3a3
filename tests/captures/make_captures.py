"""Writes the captures that tests/unit/capture/test_captured_stacks.c walks."""

import argparse
import gzip
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rigs.footprint import threads
from rigs.guest import Guest, with_jdk
from rigs.jdk import FIRST_WITH_AOT_CACHE, RELEASES, Jdk, compile_foreign, find_jdk
from rigs.node import Node
from rigs.paths import BUILD, CACHE, WORKLOADS

FLAGS = [
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:GuaranteedSafepointInterval=0",  # Stepping is so slow that it would meet one by chance.
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,*::level*",
    "-XX:CompileCommand=exclude,Levels::*Interpreted",
    "-XX:-UseTypeProfile",  # So that a call with one receiver goes through the method's own check.
]
NEWEST_ON_ARM64 = 25

# Emulated, a JVM needs this long to compile the program.
GUEST_JOB = """
    mkfifo /tmp/input
    {java} <> /tmp/input > /tmp/output &
    until [[ -s /tmp/output ]]; do sleep 1; done
    echo > /tmp/input
    sleep 12
    for task in /proc/$!/task/*; do [[ $(< $task/comm) != java ]] || main_thread=${{task##*/}}; done
    {capture} $main_thread $(grep -om1 '/.*/libjvm.so' /proc/$!/maps) > capture.txt
"""


def capture_here(jdk: Jdk, main_class: str, flags: list[str]) -> bytes:
    with Node() as node:
        jvm = jdk.start(node, main_class, [*FLAGS, *flags])
        jvm.release()
        jvm.wait_for_cpu(1)
        main_thread = max(tid for tid, name in threads(jvm).items() if name == "java")
        libjvm = f"{jvm.proc}/root{jdk.libjvm}"
        return subprocess.check_output([BUILD / "capture", str(main_thread), libjvm])


def capture_on_arm64(release: int, main_class: str, flags: list[str]) -> bytes:
    guest, jdk = with_jdk(Guest(CACHE / "guest-6.1-arm64"), release)
    signing = ["-XX:UseBranchProtection=pac-ret"] if release >= 21 else []
    java = [jdk.home / "bin/java", "-cp", WORKLOADS / "classes", *FLAGS, *flags, *signing]
    job = GUEST_JOB.format(
        java=shlex.join(map(str, [*java, main_class])),
        capture=guest.build / "capture",
    )
    with tempfile.TemporaryDirectory() as folder:
        result = guest.run(job, Path(folder))
        if result.returncode:
            raise RuntimeError(result.stdout)
        return Path(folder, "capture.txt").read_bytes()


def runs(jdk: Jdk, workloads: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Each one's name, main class and flags."""
    yield "c1", "Levels", ["-XX:TieredStopAtLevel=1"]
    yield "c2", "Levels", []
    if jdk.release in (17, 25):
        yield "shenandoah", "Levels", ["-XX:+UseShenandoahGC"]
    if jdk.release in (21, 25, RELEASES[-1]):
        yield "foreign", "Foreign", compile_foreign(jdk, workloads)


def captures_here(jdk: Jdk) -> Iterator[tuple[str, bytes]]:
    for name, main_class, flags in runs(jdk, Path("/app")):
        yield name, capture_here(jdk, main_class, flags)
    if jdk.release >= FIRST_WITH_AOT_CACHE:
        yield "aot", capture_here(jdk.with_aot_cache(), "Levels", [])


def captures_on_arm64(jdk: Jdk) -> Iterator[tuple[str, bytes]]:
    if jdk.release <= NEWEST_ON_ARM64:
        for name, main_class, flags in runs(jdk, WORKLOADS):
            yield name, capture_on_arm64(jdk.release, main_class, flags)


def main() -> None:
    machines = {"x86_64": captures_here, "arm64": captures_on_arm64}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machine", choices=machines, action="append")
    parser.add_argument("releases", nargs="*", type=int, default=RELEASES, metavar="JDK")
    options = parser.parse_args()
    for machine in options.machine or machines:
        for release in options.releases:
            jdk = find_jdk(release) or parser.error(f"JDK {release} is not installed")
            for name, text in machines[machine](jdk):
                path = Path(__file__).parent / machine / f"jdk{release}-{name}.txt.gz"
                path.write_bytes(gzip.compress(text, mtime=0))


if __name__ == "__main__":
    main()
