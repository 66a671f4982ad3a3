"""Records three JVM containers in a private node, for the tests of the report in a browser.

Adds files to the report: diff.html, from a replica to the upgraded pod, and samples.json, the
samples as `go tool pprof` reads them, from which the tests work out what the pages must show.
together.json has them again for each merged page, in which more methods have overloads,
and so have parameters in their names.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from rigs.collector import Collector
from rigs.container import Container
from rigs.jdk import DEBIAN_RELEASE, Jdk, find_jdk
from rigs.node import Node
from rigs.node_files import NodeFiles, Pod
from rigs.paths import JPROF_BPF
from rigs.pprof import Frame, Pprof
from rigs.report import Profile, Report

FREQUENCY_HZ = 999
PHASE_CPU_SECONDS = 0.6
# On no more CPUs than these, the recording lasts well over a second: pprof's step of time.
CPUS = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
# A small young generation is collected often. G1 has threads of its own on any number of CPUs.
JVM_FLAGS = ["-XX:+UseG1GC", "-Xmx64m", "-Xmn8m"]

REPLICAS = [Pod("shop", "orders-7d9f8b6c5d-x2k4p"), Pod("shop", "orders-7d9f8b6c5d-m9q7z")]
UPGRADED = Pod("staging", "orders-next-0")


def start(node: Node, jdk: Jdk, files: NodeFiles, pod: Pod) -> Container:
    upgraded = pod is UPGRADED
    flags = [*JVM_FLAGS, f"-Dupgraded={upgraded}"]
    jvm = jdk.start(node, "Orders", flags, ["taskset", "-c", CPUS], parent_cgroup=pod.cgroup)
    files.add_pod_container(jvm.id, pod, "server", f"shop/orders:{'2.0' if upgraded else '1.4'}")
    return jvm


def show_cpu_limit(node: Node, jvm: Container, throttled_seconds: float) -> None:
    """Only the files of a limit of 1.5 cores, as a private node may lack the cpu controller.

    They cover a child cgroup with the name that crun would give it.
    """
    script = f"""
        mkdir -p container
        mountpoint -q container || mount -t tmpfs limit container
        touch container/cgroup.procs
        echo 150000 100000 > container/cpu.max
        echo throttled_usec {throttled_seconds * 1e6:.0f} > container/cpu.stat
    """
    node.run("sh", "-ec", script, cwd=Path(f"/sys/fs/cgroup{jvm.cgroup}")).check_returncode()


def run_phase(jvms: list[Container]) -> None:
    goals = {jvm: jvm.cpu_seconds() + PHASE_CPU_SECONDS for jvm in jvms}
    for jvm in jvms:
        jvm.release()
    for jvm, goal in goals.items():
        jvm.wait_for_cpu(goal - jvm.cpu_seconds())


def describe_frame(frame: Frame) -> dict[str, Any]:
    mapping = "[java inlined]" if frame.inlined else frame.mapping.file
    return {"name": frame.name, "line": frame.line, "file": frame.file, "mapping": mapping}


def describe_samples(pprof: Pprof) -> list[dict[str, Any]]:
    return [
        sample.labels
        | {"count": sample.values[0], "frames": list(map(describe_frame, sample.frames))}
        for sample in pprof.samples
    ]


def read_samples(report: Report, profile: Profile) -> list[dict[str, Any]]:
    pprof = Pprof(report.folder / profile.summary["files"]["pprof"])
    if pprof.stacks(threads=True, lines=True) != profile.stacks:
        sys.exit(f"The pprof and the folded file of {profile.summary['name']} differ.")
    return describe_samples(pprof)


def run_on_files(node: Node, report: Report, jvms: list[Container], *command: str | Path) -> None:
    files = [report.folder / report.profile(jvm.id).summary["files"]["pprof"] for jvm in jvms]
    done = node.run(JPROF_BPF, *command, *files)
    if done.returncode != 0:
        sys.exit(done.stderr)


def read_together(node: Node, report: Report, jvms: list[Container]) -> list[dict[str, Any]]:
    merged = report.folder / "together.pb.gz"
    run_on_files(node, report, jvms, "render", "--format", "pprof", "--output", merged)
    samples = describe_samples(Pprof(merged))
    merged.unlink()
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the report's folder, which must not exist")
    output = parser.parse_args().output
    jdk = find_jdk(DEBIAN_RELEASE) or sys.exit("There is no JDK: `make setup-test` installs one.")

    with Node() as node:
        files = NodeFiles(node.folder / "host")
        jvms = [start(node, jdk, files, pod) for pod in (*REPLICAS, UPGRADED)]
        show_cpu_limit(node, jvms[0], throttled_seconds=0)
        collector = Collector(
            node,
            *("--pod", "orders-*", "--host-root", files.root),
            *("--frequency", FREQUENCY_HZ, "--threads", "--lines"),
        )
        for jvm in jvms:
            collector.wait_for_helper(jvm)
        run_phase(jvms)
        run_phase(jvms)
        show_cpu_limit(node, jvms[0], throttled_seconds=0.4)
        report = collector.stop()
        pages = {"all": jvms, "replicas": jvms[:-1]}
        diff = report.folder / "diff.html"
        run_on_files(node, report, [jvms[0], jvms[-1]], "diff", "--output", diff)
        together = {page: read_together(node, report, each) for page, each in pages.items()}
        (report.folder / "together.json").write_text(json.dumps(together))
        samples = [each for profile in report.profiles for each in read_samples(report, profile)]
        (report.folder / "samples.json").write_text(json.dumps(samples))
        shutil.copytree(report.folder, output)


if __name__ == "__main__":
    main()
