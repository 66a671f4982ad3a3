"""A real pids.max on a container, whichever cgroup version has that controller on this machine."""

import contextlib
from collections.abc import Iterator

from rigs.container import Container
from rigs.controllers import V1_MOUNTS, controller_cgroup
from rigs.node import Node


@contextlib.contextmanager
def no_more_tasks(node: Node, container: Container) -> Iterator[None]:
    if (V1_MOUNTS / "pids").is_dir():
        _mount_v1_hierarchy(node)
    with controller_cgroup(node, container, "pids") as cgroup:
        (cgroup / "pids.max").write_text((cgroup / "pids.current").read_text())
        yield


def _mount_v1_hierarchy(node: Node) -> None:
    mount = "test -d /run/pids || { mkdir /run/pids && mount -t cgroup -o pids pids /run/pids; }"
    node.run("sh", "-c", mount).check_returncode()
