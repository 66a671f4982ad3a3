"""A real memory cgroup for a command in a node, whichever version has that controller here."""

import contextlib
import os
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rigs.node import Node
from rigs.waiting import wait_until

V1_MOUNT = Path("/sys/fs/cgroup/memory")


@dataclass(frozen=True)
class LimitedMemory:
    folder: Path
    wrapper: list[str]  # Goes on to run a command in the cgroup.

    def oom_kills(self) -> int:
        name = "memory.oom_control" if V1_MOUNT.is_dir() else "memory.events"
        [count] = re.findall(r"^oom_kill (\d+)", (self.folder / name).read_text(), re.M)
        return int(count)

    def set_limit(self, limit_bytes: int) -> None:
        name = "memory.limit_in_bytes" if V1_MOUNT.is_dir() else "memory.max"
        (self.folder / name).write_text(str(limit_bytes))


@contextlib.contextmanager
def limited_memory(node: Node, limit_bytes: int) -> Iterator[LimitedMemory]:
    """In v1 it is below the caller's own cgroup, which is the root as the node mounts it."""
    if V1_MOUNT.is_dir():
        root, prepare = "/run/memory", "mkdir /run/memory; mount -t cgroup -o memory none $0"
    else:
        root, prepare = "/sys/fs/cgroup", "echo +memory > $0/cgroup.subtree_control"
    node.run("sh", "-ec", prepare, root).check_returncode()
    inside = f"{root}/{node.folder.name}"
    folder = Path(f"/proc/{node.init_pid}/root{inside}")
    folder.mkdir()
    members = folder / "cgroup.procs"

    def has_been_emptied() -> bool:
        for pid in members.read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        return not members.read_text()

    try:
        wrapper = ["sh", "-c", f'echo 0 > {inside}/cgroup.procs && exec "$@"', "sh"]
        cgroup = LimitedMemory(folder, wrapper)
        cgroup.set_limit(limit_bytes)
        yield cgroup
    finally:
        wait_until(has_been_emptied, "the memory cgroup to empty")
        folder.rmdir()
