"""A real memory cgroup in a node, whichever cgroup version has that controller on this machine."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rigs.node import Node
from rigs.waiting import wait_until

V1_MOUNT = Path("/sys/fs/cgroup/memory")
NAME = "limited"


@dataclass(frozen=True)
class MemoryCgroup:
    folder: Path
    in_node: str
    is_v1: bool

    @property
    def wrapper(self) -> list[str]:
        """A command that goes on to run its arguments in the cgroup."""
        return ["sh", "-c", f'echo 0 > {self.in_node}/cgroup.procs && exec "$@"', "sh"]

    @property
    def kills(self) -> int:
        words = self._read("memory.oom_control" if self.is_v1 else "memory.events").split()
        return int(words[words.index("oom_kill") + 1])

    @property
    def anonymous_bytes(self) -> int:
        words = self._read("memory.stat").split()
        return int(words[words.index("rss" if self.is_v1 else "anon") + 1])

    @property
    def is_empty(self) -> bool:
        return not self._read("cgroup.procs")

    def _read(self, name: str) -> str:
        return (self.folder / name).read_text()


@contextlib.contextmanager
def memory_cgroup(node: Node, megabytes: int) -> Iterator[MemoryCgroup]:
    """What still runs in it at the end is killed."""
    cgroup = _v1_cgroup(node) if V1_MOUNT.is_dir() else _v2_cgroup(node)
    cgroup.folder.mkdir()
    try:
        limit = "memory.limit_in_bytes" if cgroup.is_v1 else "memory.max"
        (cgroup.folder / limit).write_text(f"{megabytes}M")
        yield cgroup
    finally:
        node.run("sh", "-c", f"xargs -r kill -KILL < {cgroup.in_node}/cgroup.procs")
        wait_until(lambda: cgroup.is_empty, "the memory cgroup to empty")
        cgroup.folder.rmdir()


def _v2_cgroup(node: Node) -> MemoryCgroup:
    (node.cgroup / "cgroup.subtree_control").write_text("+memory")
    return MemoryCgroup(node.cgroup / NAME, f"/sys/fs/cgroup/{NAME}", is_v1=False)


def _v1_cgroup(node: Node) -> MemoryCgroup:
    """Below the caller's own, which is the root of the hierarchy as the node then mounts it."""
    mount = "mkdir /run/memory && mount -t cgroup -o memory memory /run/memory"
    node.run("sh", "-c", f"test -d /run/memory || {{ {mount}; }}").check_returncode()
    own = Path("/proc/self/cgroup").read_text().partition(":memory:/")[2].partition("\n")[0]
    name = f"{node.folder.name}-{NAME}"
    return MemoryCgroup(V1_MOUNT / own / name, f"/run/memory/{name}", is_v1=True)
