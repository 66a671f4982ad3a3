"""jprof-bpf, recording in a private node."""

import contextlib
import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rigs.children import children, children_in_role, hasten_workers, stand_still
from rigs.container import Container
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS, wait_until, wait_while_running

QUIET_LOOKS = 10


class Collector:
    """Starts jprof-bpf with these arguments and an output folder, and returns once it samples."""

    def __init__(
        self,
        node: Node,
        *arguments: object,
        wait: bool = True,
        wrapper: Sequence[str] = (),
        program: Path = JPROF_BPF,
    ) -> None:
        """`wrapper` is a command, such as `unshare`, that goes on to run jprof-bpf."""
        folder = Path(tempfile.mkdtemp(prefix="collector-", dir=node.folder))
        self.output = folder / "report"
        self.stdout = folder / "stdout"
        self.stderr = folder / "stderr"
        with self.stdout.open("w") as stdout, self.stderr.open("w") as stderr:
            self.process = node.start(
                *wrapper,
                program,
                *arguments,
                "--output",
                self.output,
                stdout=stdout,
                stderr=stderr,
            )
        if wait:
            self.wait_until_sampling()

    def wait_until_sampling(self) -> None:
        def has_begun() -> bool:
            hasten_workers(self.process)
            return self._is_sampling()

        wait_while_running(self.process, self.stderr, has_begun, "sampling to begin")

    def wait_for_helper(self, jvm: Container) -> None:
        """Waits for the very end of the load, at which the collector is handed the JVM's map."""
        jvm.wait_until(
            lambda: self.process.poll() is not None or self._has_open(jvm.perf_map), "the load"
        )

    def wait_for_skip(self, jvm: Container) -> None:
        """Until an attach has been tried and given up. Needs --verbose."""
        line = f"process {jvm.pid}, helper: skipped"
        jvm.wait_until(lambda: line in self.stderr.read_text(), "the skip")

    def wait_for_tables(self, program: Container) -> None:
        """Lets it be sampled briefly, and then holds it still until its files have been read."""
        program.wait_for_cpu(0.05)
        pid = int(program.proc.name)
        os.kill(pid, signal.SIGSTOP)
        self.wait_for_workers()
        os.kill(pid, signal.SIGCONT)

    def wait_for_workers(self) -> None:
        """Until it has read the files of all that it has sampled so far."""
        quiet_looks = 0

        def has_been_quiet() -> bool:  # One file's table can show the need for the next.
            nonlocal quiet_looks
            quiet_looks = 0 if children(self.process) else quiet_looks + 1
            return quiet_looks > QUIET_LOOKS

        wait_until(has_been_quiet, "its workers to end")

    def attach_children(self) -> list[int]:
        """Its processes that are at work on a JVM, by their pids as the caller sees them."""
        return children_in_role(self.process, "attach")

    def kill(self, with_children: bool = False) -> None:
        """SIGKILL. A runtime that kills a whole cgroup also ends the children."""
        stand_still(self.process)  # Or a new child's copies of its sockets would hide its death.
        attaches = self.attach_children() if with_children else []
        self.process.kill()
        self.process.wait()
        for child in attaches:
            os.kill(child, signal.SIGKILL)

    def stop(self) -> Report:
        """Ends the recording as Ctrl-C does."""
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def wait(self) -> Report:
        """Waits for the recording to end, and fails unless it succeeded."""
        status = self.process.wait(TIMEOUT_SECONDS)
        if status != 0:
            raise RuntimeError(f"jprof-bpf ended with status {status}:\n{self.stderr.read_text()}")
        return Report(self.output)

    def _is_sampling(self) -> bool:
        return any(line.startswith("Sampling") for line in self.stderr.read_text().splitlines())

    def has_read_memory_of(self, jvm: Container) -> bool:
        """It keeps that open for each JVM that it has looked into."""
        for descriptor in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if descriptor.readlink() == Path(f"/proc/{jvm.pid}/mem"):
                    return True
        return False

    def _has_open(self, path: Path) -> bool:
        for descriptor in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if descriptor.samefile(path):
                    return True
        return False
