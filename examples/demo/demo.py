"""Starts JVM and native containers in a private node, and profiles them with `--all`."""

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

from rigs.container import Container
from rigs.jdk import DEBIAN_RELEASE, Jdk, find_jdk
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.programs import start_busy_redis, start_busy_xz
from rigs.report import Report


def start_containers(node: Node, jdk: Jdk) -> dict[str, Container]:
    jvms = {"a Java shop": jdk.start(node, "Shop"), "javac": jdk.start(node, "JavacLoop")}
    for jvm in jvms.values():
        jvm.release()
    return jvms | {"redis-server": start_busy_redis(node), "xz": start_busy_xz(node)}


def record(node: Node, duration: str, output: Path) -> int:
    arguments = ["--all", "--duration", duration, "--output", str(output)]
    print(f"$ jprof-bpf {' '.join(arguments)}", flush=True)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C ends the recording, not the demo.
    return node.start(JPROF_BPF, *arguments, stdin=subprocess.DEVNULL).wait()


def print_graphs(report: Report, containers: dict[str, Container]) -> None:
    pages = {"everything": "index.html"}
    for title, container in containers.items():
        pages[title] = report.profile(container.id).summary["files"]["html"]
    print("\nOpen in a browser:")
    for title, page in pages.items():
        print(f"  {title:14}{(report.folder / page).as_uri()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--duration", default="20")
    parser.add_argument(
        "-o", "--output", type=Path, default=time.strftime("jprof-demo-%Y%m%d-%H%M%S")
    )
    options = parser.parse_args()
    output = options.output.resolve()
    jdk = find_jdk(DEBIAN_RELEASE) or sys.exit("There is no JDK: `sudo make demo` installs one.")

    print(
        "Starting four containers: two JVMs with default flags, and two stripped native programs."
    )
    with Node() as node:
        containers = start_containers(node, jdk)
        if status := record(node, options.duration, output):
            sys.exit(status)
    print_graphs(Report(output), containers)


if __name__ == "__main__":
    main()
