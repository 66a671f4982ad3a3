"""A container's cgroup for one controller, whichever cgroup version has that on this machine."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from rigs.container import Container
from rigs.node import Node

V1_MOUNTS = Path("/sys/fs/cgroup")


@contextlib.contextmanager
def controller_cgroup(node: Node, container: Container, controller: str) -> Iterator[Path]:
    """On v1 it is below the caller's own, which is the root of the hierarchy in the node."""
    cgroups = Path("/proc/self/cgroup").read_text()
    own = re.search(rf"^\d+:(?:\w+,)*{controller}(?:,\w+)*:/(.*)$", cgroups, re.MULTILINE)
    if not own:
        yield node.cgroup / container.cgroup.lstrip("/")
        return
    cgroup = V1_MOUNTS / controller / own[1] / f"jprof-{container.id}"
    cgroup.mkdir()
    try:
        (cgroup / "cgroup.procs").write_text(container.proc.name)
        yield cgroup
    finally:
        for pid in (cgroup / "cgroup.procs").read_text().split():
            (cgroup.parent / "cgroup.procs").write_text(pid)
        cgroup.rmdir()


@contextlib.contextmanager
def cpu_quota(node: Node, container: Container, cores: float, period_us: int) -> Iterator[None]:
    quota_us = round(cores * period_us)
    with controller_cgroup(node, container, "cpu") as cgroup:
        if (cgroup / "cpu.max").exists():
            (cgroup / "cpu.max").write_text(f"{quota_us} {period_us}")
        else:
            (cgroup / "cpu.cfs_period_us").write_text(str(period_us))
            (cgroup / "cpu.cfs_quota_us").write_text(str(quota_us))
        yield
