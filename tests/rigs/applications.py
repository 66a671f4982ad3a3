"""Real Java applications under load, for the benchmarks. `make bench-programs` builds them."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rigs.bundle import Bundle
from rigs.container import Container
from rigs.jdk import Jdk
from rigs.node import Node
from rigs.paths import CACHE
from rigs.report import Stacks

JARS = Path("/usr/share/java")
ASYNC_PROFILER = CACHE / "async-profiler/linux-x64/libasyncProfiler.so"
ASYNC_PROFILER_INSIDE = "/async-profiler.so"
TOMCAT_PARTS = "annotations-api api catalina coyote jaspic-api jni juli servlet-api util util-scan"


def allow_perf_events(bundle: Bundle) -> None:
    """Or async-profiler would have no kernel frames, and no rate above the kernel's tick."""
    bundle.grant("CAP_PERFMON", "CAP_SYSLOG")


@dataclass(frozen=True)
class Application:
    name: str
    main_class: str
    thread: str  # How the names of its own threads begin.
    root: str  # The Java method that those start in.
    jars: tuple[str, ...] = ()
    oldest_release: int = 8
    url: str = ""  # What wrk asks it for.

    def start(self, node: Node, jdk: Jdk, flags: Sequence[str] = ()) -> Container:
        """It idles until `run`."""
        class_path = ":".join(["/app/classes", "/app/bench", *(f"/jars/{j}" for j in self.jars)])
        mounts = jdk.mounts | {"/jars": JARS, ASYNC_PROFILER_INSIDE: ASYNC_PROFILER}
        command = ("/opt/java/bin/java", *flags, "-cp", class_path, self.main_class)
        jvm = Container(node, *command, mounts=mounts, shape=allow_perf_events)
        jvm.wait_for_output("ready\n")
        return jvm

    def run(self, node: Node, jvm: Container) -> None:
        jvm.release()
        if self.url:
            jvm.wait_for_output("serving\n")
            wrk = ("wrk", "--threads=1", "--connections=16", "--duration=1h", self.url)
            inside = ("nsenter", f"--target={jvm.pid}", "--net")
            node.start(*inside, *wrk, stdout=subprocess.DEVNULL, start_new_session=True)

    def own_stacks(self, stacks: Stacks) -> Stacks:
        """Needs --threads."""
        return stacks.of_thread(self.thread)

    def whole_share(self, stacks: Stacks) -> float:
        own = self.own_stacks(stacks)
        return own.whole().through("call_stub", self.root).samples / own.samples


JAVAC = Application("javac", "JavacLoop", "main]", "JavacLoop.main")
H2 = Application("H2", "H2Loop", "main]", "H2Loop.main", ("h2.jar",), oldest_release=11)
TOMCAT = Application(
    "Tomcat",
    "TomcatServer",
    "http-nio",
    "java.lang.Thread.run",
    tuple(f"tomcat9-{part}.jar" for part in TOMCAT_PARTS.split()),
    url="http://127.0.0.1:8080/items?count=10",
)
APPLICATIONS = (JAVAC, H2, TOMCAT)


def combinations(jdks: list[Jdk]) -> list[tuple[Application, Jdk]]:
    return [
        (each, jdk) for each in APPLICATIONS for jdk in jdks if jdk.release >= each.oldest_release
    ]
