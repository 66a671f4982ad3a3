"""What a recording of `Waits` must show on any kernel, if made with OPTIONS until "done"."""

import os
import re
from dataclasses import dataclass

from rigs.report import Profile, Stacks

OPTIONS = ("--event=cpu,wall", "--threads")

# So that a program's threads must wait for a CPU on any machine.
ON_ONE_CPU = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))

LOCKS = "java.util.concurrent.locks"
MONITOR = "[lock Waits$Ledger]"
REENTRANT_LOCK = f"[lock {LOCKS}.ReentrantLock$NonfairSync]"
READ_WRITE_LOCK = f"[lock {LOCKS}.ReentrantReadWriteLock$NonfairSync]"

# Load, a collection or a guest's freezer can put any thread in these.
NOT_BLOCKED = ("[running]", "[runnable]", "[throttled]", "[safepoint]")

# By thread, which has a method of the same name.
STATES = {
    "sleep": "[sleep]",
    "sleepForEver": "[sleep]",
    "objectWait": "[wait]",
    "poll": "[wait]",
    "latch": "[wait]",
    "joinForEver": "[wait]",
    "read": "[network]",
    "readForEver": "[network]",
    "select": "[network]",
    "readPipe": "[other]",
    "enterMonitor": MONITOR,
    "takeLock": REENTRANT_LOCK,
    "takeReadLock": READ_WRITE_LOCK,
    "lockFirst": "[lock Waits$Account]",
    "monitorFirst": f"[lock {LOCKS}.ReentrantLock$FairSync]",
}
IDLE_THREADS = (
    "pool",
    "forkJoin",
    "timer",
    "acceptor",
    "Finalizer",
    "Signal Dispatch",
    "VM Thread",
)
HOLDERS = {"holdMonitor": MONITOR, "holdLock": REENTRANT_LOCK, "holdWriteLock": READ_WRITE_LOCK}

MAX_ERROR = 0.05


def own_times(output):
    """The microseconds that a workload has measured, by function."""
    return {name: int(time) for name, time in re.findall(r"^(\S+) (\d+)$", output, re.M)}


def ending_in(stacks, *states):
    return stacks.where(lambda stack: stack[-1] in states)


def waits_for_hotspot(stack):
    """Any method can, as when it asks to be compiled, and for long if the holder gets no CPU."""
    mutexes = ("Monitor::lock", "Mutex::lock")
    return stack[-1] == "[lock]" and any(frame.startswith(mutexes) for frame in stack)


def blocked(stacks):
    return stacks.where(lambda stack: stack[-1] not in NOT_BLOCKED and not waits_for_hotspot(stack))


def assert_near(stacks, microseconds):
    assert abs(stacks.samples / microseconds - 1) <= MAX_ERROR, stacks.commonest()


def assert_mostly(part, whole):
    """Weights are times, so this leaves room for the moments around a wait, not for chance."""
    others = whole.where(lambda stack: stack not in part.counts)
    assert part.samples and others.samples <= 0.03 * whole.samples, others.commonest()


@dataclass(frozen=True, repr=False)
class RecordedWaits:
    profile: Profile
    output: str
    duration_seconds: float

    @property
    def wall(self) -> Stacks:
        return self.profile.events["wall"]

    def thread(self, name):
        return self.wall.of_thread(f"{name}]")

    def method(self, name):
        return self.wall.whole().through(f"Waits.{name}")

    def assert_state(self, name):
        stacks = blocked(self.method(name))
        assert_mostly(ending_in(stacks, STATES[name]), stacks)

    def assert_idle(self, name):
        stacks = blocked(self.wall.of_thread(name))
        assert_mostly(ending_in(stacks.whole(), "[idle]"), stacks)

    def assert_stacks_are_whole(self):
        named = self.wall.whole().where(lambda stack: "[unknown java]" not in stack)
        assert_mostly(named, self.wall)

    def assert_methods_have_their_times(self):
        for method, microseconds in own_times(self.output).items():
            assert_near(self.wall.whole().through(method), microseconds)

    def assert_threads_have_the_elapsed_time(self):
        elapsed = self.duration_seconds * 1e6
        for name in ("busy", "halfBusy", "sync", *STATES, *HOLDERS):
            assert_near(self.thread(name), elapsed)
        both = Stacks(self.thread("predecessor").counts + self.thread("successor").counts)
        assert_near(both, elapsed)
        assert_near(self.thread("brief"), own_times(self.output)["Waits.brief"])

    def assert_collections_stop_threads(self):
        """`busy` never blocks, but for the collections that `collect` asks for."""
        for name in ("collect", "busy"):
            stacks = self.method(name)
            stopped = ending_in(stacks, "[safepoint]")
            assert stopped.samples > 10 * blocked(stacks).samples, blocked(stacks).commonest()

    def assert_lock_is_part_of_wall(self):
        locks = self.wall.where(lambda stack: stack[-1].startswith("[lock"))
        assert locks.samples and self.profile.events["lock"].counts == locks.counts

    def assert_holder(self, name):
        lock = HOLDERS[name]
        holders = ending_in(self.profile.events["holder"], lock)
        assert_mostly(holders.whole().of_thread(f"{name}]").through(f"Waits.{name}"), holders)
        assert_near(holders, ending_in(self.wall, lock).samples)

    def assert_the_deadlocked_hold_each_other_up(self):
        for waiter, holder in ("lockFirst", "monitorFirst"), ("monitorFirst", "lockFirst"):
            holders = ending_in(self.profile.events["holder"], STATES[waiter]).whole()
            assert_near(holders.through(f"Waits.{holder}"), blocked(self.method(waiter)).samples)
