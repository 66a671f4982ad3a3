"""Settings and assertions that several test files share."""

import math

from rigs.footprint import foreign_files, thread_names

# Five times the default, for as many samples in a fifth of the time.
HZ = 499
FAST = f"--frequency={HZ}"

# For tests that wait only for samples, and not for a compiler or an attach: half the time again.
FASTER_HZ = 999
FASTER = f"--frequency={FASTER_HZ}"

# For a share that must be near 100%, or a thread that gets a small part of its process's time.
FASTEST = "--frequency=1999"

# For a workload whose files have been read, since few stacks can wait for a table at this rate.
WARM = "--frequency=4999"

# In place of --all, where a program's first stacks must be whole. At these rates, the samples of
# runc and of the collector's own workers can use up a CPU's stack copies.
ONLY_CONTAINERS = "--cgroup=/docker"

# The share of whole stacks that docs/performance.md promises.
WHOLE = 0.997

# Workloads spend 0.3 s of CPU time in each function of interest, which is 150 samples.
ENOUGH_SAMPLES = 40

MARKER = "0 1 [written by jprof-bpf]\n"  # The first line of a perf map.

NATIVE_TO_JAVA = ("JavaCalls::call_helper", "call_stub")


def share(part, whole):
    assert whole.samples >= ENOUGH_SAMPLES, whole.commonest()
    return part.samples / whole.samples


def most_by_chance(expected):
    """A count with this mean is higher less than once in ten million runs. Poisson's tail is
    wider than the binomial's, so this holds for a part of some samples too."""
    count, likelihood = 0, 0.0
    while likelihood < 1 - 1e-7:
        likelihood += math.exp(count * math.log(expected) - expected - math.lgamma(count + 1))
        count += 1
    return count - 1


def assert_share(part, whole, at_least=WHOLE, *, samples):
    """The margin follows from the count, so `samples`, the least count, sets how tight it is."""
    assert whole.samples >= samples, whole.commonest()
    others = whole.where(lambda stack: stack not in part.counts)
    assert others.samples <= most_by_chance((1 - at_least) * whole.samples), others.commonest()


def assert_chain(stacks, *chain):
    """The chain appears in whole stacks, frame for frame."""
    found = stacks.whole().through(*chain).samples
    assert found >= ENOUGH_SAMPLES, stacks.commonest()


def helper_state(profile):
    [jvm] = profile.summary["jvms"]
    return jvm["helper"]


def assert_untouched(jvm):
    """No attach was even begun: a JVM keeps its listener and socket once they exist."""
    assert "Attach Listener" not in thread_names(jvm)
    assert not (jvm.root / "tmp/.java_pid1").exists()
    assert foreign_files(jvm) == []
    assert jvm.output() == "ready\n"
