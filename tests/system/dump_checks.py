"""What `jprof-bpf threads` must say of the workload Stuck, on the host or in a guest."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from rigs.paths import CHECKOUT

# Until JDK 14, a thread first waits for a safepoint to take a monitor's bias from its owner.
UNBIASED_FLAGS = ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:-UseBiasedLocking")
# With these, Stuck prints HUNG soon after its release, and never reaches another safepoint.
HANGING_FLAGS = (
    *UNBIASED_FLAGS,
    *("-Dcollect=true", "-XX:+UseSerialGC", "-Xbatch", "-XX:-TieredCompilation"),
    *("-XX:-UseCountedLoopSafepoints", "-XX:+SafepointTimeout", "-XX:SafepointTimeoutDelay=200"),
    "-XX:CompileCommand=dontinline,Stuck::spin",  # The JVM does not record where it inlined a loop.
)
HUNG = "Timed out while"
SPINNING = "spinning\n"  # It prints this after its release, with any flags.

FAIR_LOCK = "java.util.concurrent.locks.ReentrantLock$FairSync"
ENTERING = r"\(monitor\)|sink\+\+"  # The interpreter is past the line that it waits at.
DEADLOCK = ["lock first", "monitor first"]
SOURCE = (CHECKOUT / "tests/workloads/java/Stuck.java").read_text().splitlines()

# The state, Java's state, a pattern for Stuck's innermost line, and the lock's class and owner.
THREADS = {
    "lock first": ("lock", "BLOCKED", ENTERING, ("Stuck$Account", "monitor first")),
    "monitor first": ("lock", "WAITING", "lock.lock", (FAIR_LOCK, "lock first")),
    "holder of the ledger": ("sleep", "TIMED_WAITING", "Long.MAX_VALUE", None),
    "waiter for the ledger": (
        *("lock", "BLOCKED", ENTERING),
        ("Stuck$Ledger", "holder of the ledger"),
    ),
    "listener for the bell": ("wait", "WAITING", "bell.wait", None),
    "Zoë's 线程": ("wait", "WAITING", "step.run", None),
    "reader": ("network", "RUNNABLE", "getInputStream", None),
}

HEADING = re.compile(
    r'"(?P<name>.*)" #(?P<id>\d+) (?:\[\d+\] )?(?P<daemon>daemon )?prio=(?P<priority>\d+) '
    r"os_prio=(?P<nice>-?\d+) (?:cpu=\S+ elapsed=\S+ )?tid=(?P<address>0x[0-9a-f]{16}) "
    r"nid=(?P<nid>\w+) (?P<status>[^\[]+?) +\[0x[0-9a-f]{16}\]"
)


@dataclass
class TextThread:
    """Without what jstack's releases differ in: modules, and the names of hidden classes."""

    heading: dict[str, Any]
    state: str = ""
    frames: list[str] = field(default_factory=list)
    awaited: str = ""
    held: set[str] = field(default_factory=set)

    def add(self, line: str) -> None:
        if line.startswith("   java.lang.Thread.State: "):
            self.state = line.partition(": ")[2]
        elif line.startswith("\tat "):
            line = re.sub(r"\([\w.]+@[^/]+/", "(", line[4:])
            self.frames.append(re.sub(r"\$\$Lambda[^.]*", "$$Lambda", line))
        elif line.startswith(("\t- waiting", "\t- parking")):
            self.awaited = f"{line} after {len(self.frames)} frames"
        elif line.startswith(("\t- locked", "\t- <")):
            self.held.add(line)


def parse_text(text: str) -> dict[str, TextThread]:
    """Takes the output of jprof-bpf or of jstack, for one JVM."""
    assert re.search(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\nFull thread dump .+ VM \(", text, re.M)
    threads: dict[str, TextThread] = {}
    thread = None
    for line in text.partition("Found one Java-level")[0].splitlines():
        if heading := HEADING.fullmatch(line):
            fields = heading.groupdict() | {"nid": int(heading["nid"], 0)}
            thread = threads[heading["name"]] = TextThread(fields)
        elif line.startswith('"'):
            thread = None
        elif thread:
            thread.add(line)
    return threads


def deadlock_summary(text: str) -> list[str]:
    """The lines that say who waits for whom."""
    summary = text.partition("Found one Java-level deadlock:\n")[2].partition("Java stack")[0]
    return [line for line in summary.splitlines() if line]


def parse_json(text: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Its only process, and that one's threads by name."""
    (process,) = json.loads(text)["processes"]
    return process, {thread["name"]: thread for thread in process["threads"]}


def innermost_line(thread: dict[str, Any]) -> str:
    frame = [each for each in thread["frames"] if re.match(r"Stuck\..*:\d+$", each)][-1]
    return SOURCE[int(frame.partition(":")[2]) - 1]


def assert_stuck(text: str) -> None:
    """For --json, also if the JVM is stopped or frozen."""
    process, threads = parse_json(text)
    assert [sorted(cycle) for cycle in process["deadlocks"]] == [DEADLOCK]
    assert not [each for each in process["threads"] if each["truncated"] or not each["java_state"]]
    assert "main" in threads or "DestroyJavaVM" in threads
    for name, (state, java_state, line, lock) in THREADS.items():
        thread = threads[name]
        # One that waits for a monitor wakes now and then, to check it.
        assert thread["state"] in (state, *(["runnable"] if java_state == "BLOCKED" else [])), (
            thread
        )
        assert thread["java_state"] == java_state, thread
        assert thread["frames"][0].startswith("java.lang.Thread.run:"), thread
        assert re.search(line, innermost_line(thread)), thread
        wanted = lock and {"class": lock[0], "owner": lock[1], "owner_tid": threads[lock[1]]["tid"]}
        assert thread["lock"] == wanted, thread
    assert threads["pool-1-thread-1"]["state"] == "idle"


def assert_spinning(text: str, *, is_stopped: bool = False) -> None:
    """For --json, with UNBIASED_FLAGS and after the release."""
    _, threads = parse_json(text)
    spinner = threads["spinner"]
    assert spinner["state"] in (["other"] if is_stopped else ["running", "runnable"]), spinner
    assert spinner["java_state"] == "RUNNABLE"
    methods = [frame.partition(":")[0] for frame in spinner["frames"]]
    assert methods[0] == "java.lang.Thread.run" and "Stuck.spinWith" in methods, spinner
    lock = {"class": "Stuck$Wheel", "owner": "spinner", "owner_tid": spinner["tid"]}
    assert threads["behind the spinner"]["lock"] == lock


def assert_hung(text: str) -> None:
    """For --json, with HANGING_FLAGS."""
    assert_stuck(text)
    assert_spinning(text)
    _, threads = parse_json(text)
    assert threads["main"]["state"] == "safepoint"
    assert threads["main"]["frames"][0].startswith("Stuck.main:")
    assert threads["spinner"]["frames"][-1].partition(":")[0] == "Stuck.spin"


def assert_stuck_text(text: str) -> None:
    """For jstack's layout."""
    threads = parse_text(text)
    assert set(THREADS) < set(threads)
    for name, (_, java_state, _, lock) in THREADS.items():
        assert threads[name].state.split()[0] == java_state
        if lock:
            (awaited,) = re.findall(r"<0x[0-9a-f]{16}> \(a .+\)", threads[name].awaited)
            assert awaited.endswith(f"(a {lock[0]})")
            assert any(each.endswith(awaited) for each in threads[lock[1]].held)
    assert text.endswith("\nFound 1 deadlock.\n\n")
