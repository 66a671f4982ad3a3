"""The Spring Boot service of tests/workloads/spring, under load from wrk."""

import contextlib
import subprocess
from collections.abc import Iterator, Sequence

from rigs.applications import ASYNC_PROFILER, ASYNC_PROFILER_INSIDE, allow_perf_events
from rigs.container import Container
from rigs.jdk import Jdk
from rigs.node import Node
from rigs.paths import CACHE, CHECKOUT, WORKLOADS

SPRING_BOOT = CACHE / "spring-boot"
CLASSES = WORKLOADS / "spring"
SOURCE = CHECKOUT / "tests/workloads/spring/Store.java"
HEAP = "-Xmx96m"  # /login fills two thirds of any heap.


def compile_store(jdk: Jdk) -> None:
    """Its libraries are a download, so it is compiled here and not by the build."""
    compiled = CLASSES / "example/store/Store.class"
    if not compiled.exists() or compiled.stat().st_mtime < SOURCE.stat().st_mtime:
        options = ["--release", "17", "-cp", f"{SPRING_BOOT}/*", "-d", str(CLASSES)]
        subprocess.run([jdk.home / "bin/javac", *options, SOURCE], check=True)


def start_store(node: Node, jdk: Jdk, flags: Sequence[str] = ()) -> Container:
    compile_store(jdk)
    mounts = jdk.mounts | {"/jars": SPRING_BOOT, ASYNC_PROFILER_INSIDE: ASYNC_PROFILER}
    command = ("/opt/java/bin/java", HEAP, *flags, "-cp", "/app/spring:/jars/*")
    jvm = Container(node, *command, "example.store.Store", mounts=mounts, shape=allow_perf_events)
    jvm.wait_for_output("ready\n")
    return jvm


@contextlib.contextmanager
def requests_to(node: Node, jvm: Container, path: str) -> Iterator[None]:
    inside = ("nsenter", f"--target={jvm.pid}", "--net")
    wrk = ("wrk", "--threads=1", "--connections=8", "--duration=1h", f"http://127.0.0.1:8080{path}")
    load = node.start(*inside, *wrk, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        yield
    finally:
        load.kill()
        load.wait()
