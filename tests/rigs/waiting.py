"""Waiting for a state, never for a fixed time."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

# Only ever reached when something is broken, so it can be generous to a loaded machine.
TIMEOUT_SECONDS = 120


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def wait_while_running(
    process: subprocess.Popen[bytes], log: Path, condition: Callable[[], object], what: str
) -> None:
    """Like wait_until, but fails at once, quoting its log, if the process ends first."""
    wait_until(lambda: process.poll() is not None or condition(), what)
    if process.poll() is not None and not condition():
        raise RuntimeError(f"exit status {process.returncode} before {what}:\n{log.read_text()}")
