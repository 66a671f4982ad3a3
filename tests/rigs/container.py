"""A runc container in a private node."""

import os
import re
import secrets
import signal
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from rigs.bundle import Shape, write_bundle
from rigs.children import read_proc
from rigs.node import Node
from rigs.priority import set_session_nice
from rigs.waiting import TIMEOUT_SECONDS, wait_while_running


class Container:
    """Runs a command as pid 1 of a new container, in the cgroup PARENT_CGROUP/ID."""

    def __init__(
        self,
        node: Node,
        *command: str,
        mounts: Mapping[str, Path] | None = None,
        parent_cgroup: str = "/docker",
        user: int = 0,
        shape: Shape | None = None,
    ) -> None:
        self.id = secrets.token_hex(32)
        self.cgroup = f"{parent_cgroup}/{self.id}"
        bundle = node.folder / self.id
        self.root = bundle / "rootfs"
        self._cgroup_files = node.cgroup / self.cgroup.lstrip("/")
        self._log = bundle / "output"
        self._pid_file = bundle / "pid"

        write_bundle(bundle, command, self.cgroup, mounts or {}, user, shape)
        with self._log.open("w") as log:
            self._runc = node.start(
                *("runc", "run", "--bundle", bundle, "--pid-file", self._pid_file, self.id),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                start_new_session=True,  # A Ctrl-C is for the collector.
            )
        self.wait_until(self._pid_file.exists, "the container to start")

    @property
    def pid(self) -> int:
        """Of its first process, as the node sees it."""
        return int(self._pid_file.read_text())

    @property
    def proc(self) -> Path:
        """The /proc folder of its first process, as the caller sees it."""
        for pid in (self._cgroup_files / "cgroup.procs").read_text().split():
            status = read_proc(Path(f"/proc/{pid}/status"))
            if f"\t{self.pid}\t1\n".encode() in status:  # The NSpid line.
                return Path("/proc", pid)
        raise ProcessLookupError("the container has ended")

    def jvm_proc(self) -> Path | None:
        """Like `proc`, for its JVM, which may have any pid or be in a nested container."""
        for members in self._cgroup_files.rglob("cgroup.procs"):
            for proc in [Path("/proc", pid) for pid in members.read_text().split()]:
                if re.search(rb"/lib(jvm|java)\.so", read_proc(proc / "maps")):
                    return proc
        return None

    @property
    def perf_map(self) -> Path:
        return self.root / "tmp/perf-1.map"

    def output(self) -> str:
        """All that it has printed, on stdout and stderr."""
        return self._log.read_text()

    def cpu_seconds(self) -> float:
        lines = (self._cgroup_files / "cpu.stat").read_text().splitlines()
        return int(dict(line.split() for line in lines)["usage_usec"]) / 1e6

    def release(self) -> None:
        """Lets a workload that has printed `ready` begin: it waits for a line of input."""
        assert self._runc.stdin
        self._runc.stdin.write(b"\n")

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        wait_while_running(self._runc, self._log, condition, what)

    def wait_for_output(self, text: str) -> None:
        self.wait_until(lambda: text in self.output(), f"the output {text!r}")

    def wait_for_cpu(self, seconds: float) -> None:
        """Waits until it has used this much more CPU time: as many samples on any machine."""
        goal = self.cpu_seconds() + seconds
        self.wait_until(lambda: self.cpu_seconds() >= goal, f"{seconds} s of CPU time")

    def freeze(self) -> None:
        """Returns once it stands still, so that its CPU time can be compared with its samples."""
        (self._cgroup_files / "cgroup.freeze").write_text("1")
        events = self._cgroup_files / "cgroup.events"
        self.wait_until(lambda: "frozen 1" in events.read_text(), "the container to freeze")

    def thaw(self) -> None:
        (self._cgroup_files / "cgroup.freeze").write_text("0")

    def move_to_new_cgroup(self) -> None:
        """Moves its processes to a new cgroup within its own."""
        members = "".join(each.read_text() for each in self._cgroup_files.rglob("cgroup.procs"))
        new = self._cgroup_files / secrets.token_hex(4)
        new.mkdir()
        for pid in members.split():
            (new / "cgroup.procs").write_text(pid)

    def set_nice(self, nice: int) -> None:
        for members in self._cgroup_files.rglob("cgroup.procs"):
            for pid in members.read_text().split():
                set_session_nice(pid, nice)

    def wait_for_helper(self) -> None:
        self.wait_until(
            lambda: self.perf_map.exists() and self.perf_map.stat().st_size, "the helper's perf map"
        )

    def wait(self) -> int:
        return self._runc.wait(TIMEOUT_SECONDS)

    def kill(self) -> None:
        os.kill(int(self.proc.name), signal.SIGKILL)
        self.wait()
