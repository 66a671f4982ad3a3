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
from rigs.node_files import NodeFiles, Pod
from rigs.paths import JPROF_BPF
from rigs.programs import start_busy_redis, start_busy_xz
from rigs.report import Report

SLOW_SERVICE = "a slow service"


def start_containers(node: Node, jdk: Jdk, files: NodeFiles) -> dict[str, Container]:
    """Leaves the files that kubelet and Docker would, from which the profiles get their names."""
    checkout, build = Pod("shop", "checkout-7d9f"), Pod("ci", "build-42")
    payments = Pod("shop", "payments-5c8b")
    shop = jdk.start(node, "Shop", parent_cgroup=checkout.cgroup)
    javac = jdk.start(node, "JavacLoop", parent_cgroup=build.cgroup)
    slow = jdk.start(node, "Payments", parent_cgroup=payments.cgroup)
    for jvm in shop, javac, slow:
        jvm.release()
    redis, xz = start_busy_redis(node), start_busy_xz(node)

    files.add_pod_container(shop.id, checkout, "server")
    files.add_pod_container(slow.id, payments, "server")
    files.add_pod_container(javac.id, build, "javac", "ci/jdk:17")
    files.add_docker_container(redis.id, "cache", "redis:7")
    files.add_docker_container(xz.id, "backup", "debian:12")
    return {
        "a Java shop": shop,
        SLOW_SERVICE: slow,
        "javac": javac,
        "redis-server": redis,
        "xz": xz,
    }


def record(node: Node, files: NodeFiles, duration: str, output: Path) -> int:
    arguments = ["--all", "--event", "cpu,wall", "--duration", duration, "--output", str(output)]
    arguments += ["--host-root", str(files.root)]
    print(f"$ jprof-bpf {' '.join(arguments)}", flush=True)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C ends the recording, not the demo.
    return node.start(JPROF_BPF, *arguments, stdin=subprocess.DEVNULL).wait()


def print_graphs(report: Report, containers: dict[str, Container]) -> None:
    pages = {"everything": "index.html"}
    for title, container in containers.items():
        pages[title] = report.profile(container.id).summary["files"]["html"]
    print("\nOpen in a browser:")
    for title, page in pages.items():
        view = "#event=wall" if title == SLOW_SERVICE else ""
        print(f"  {title:16}{(report.folder / page).as_uri()}{view}")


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
        "Starting five containers: three JVMs with default flags, and two stripped native programs."
    )
    with Node() as node:
        files = NodeFiles(node.folder / "host")
        containers = start_containers(node, jdk, files)
        if status := record(node, files, options.duration, output):
            sys.exit(status)
    print_graphs(Report(output), containers)


if __name__ == "__main__":
    main()
