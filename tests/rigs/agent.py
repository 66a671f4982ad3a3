"""jprof-bpf agent, sampling in a private node."""

import re
import signal
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rigs.children import children_in_role, hasten_workers
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.waiting import TIMEOUT_SECONDS, wait_while_running


@dataclass(frozen=True)
class WindowName:
    sequence: int
    start: float  # Unix seconds, as is `end`.
    end: float

    @classmethod
    def of(cls, path: Path) -> "WindowName":
        sequence, start, milliseconds = re.split(r"-|ms\.pb\.gz", path.name)[:3]
        seconds = datetime.fromisoformat(start).timestamp()
        return cls(int(sequence), seconds, seconds + int(milliseconds) / 1000)


class Agent:
    """Starts the agent with these arguments, and returns once it samples."""

    def __init__(
        self,
        node: Node,
        *arguments: object,
        store: Path | None = None,
        wait: bool = True,
        wrapper: Sequence[str] = (),
        program: Path = JPROF_BPF,
    ) -> None:
        """`wrapper` is a command, such as `env`, that goes on to run jprof-bpf."""
        folder = Path(tempfile.mkdtemp(prefix="agent-", dir=node.folder))
        self.store = store or folder / "store"
        self.stderr = folder / "stderr"
        with self.stderr.open("w") as stderr:
            self.process = node.start(
                *wrapper, program, "agent", "--store", self.store, *arguments, stderr=stderr
            )
        if wait:
            self._wait_until_sampling()

    def windows(self) -> list[Path]:
        """The finished ones, oldest first."""
        return sorted(self.store.glob("[0-9]*.pb.gz"))

    def services(self) -> dict[str, int]:
        """Its lasting children, "push" and "metrics", with their pids as the caller sees them."""
        roles = ("push", "metrics")
        return {role: pid for role in roles for pid in children_in_role(self.process, role)}

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        wait_while_running(self.process, self.stderr, condition, what)

    def wait_for_message(self, text: str) -> None:
        self.wait_until(lambda: text in self.stderr.read_text(), f'the message "{text}"')

    def wait_for_windows(self, count: int) -> None:
        """Until that many more are finished."""
        before = set(self.windows())
        self.wait_until(lambda: len(set(self.windows()) - before) >= count, f"{count} windows")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """SIGTERM. Fails unless the agent ends well."""
        self.process.send_signal(signal.SIGTERM)
        status = self.process.wait(TIMEOUT_SECONDS)
        if status != 0:
            raise RuntimeError(f"the agent ended with status {status}:\n{self.stderr.read_text()}")

    def _wait_until_sampling(self) -> None:
        def has_begun() -> bool:
            hasten_workers(self.process)
            return "Sampling at" in self.stderr.read_text()

        self.wait_until(has_begun, "sampling to begin")
