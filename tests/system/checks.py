"""Settings and assertions that several test files share."""

import os

# Five times the default, for as many samples in a fifth of the time.
HZ = 499
FAST = f"--frequency={HZ}"

# Workloads spend 0.3 s of CPU time in each function of interest, which is 150 samples.
ENOUGH_SAMPLES = 40

NATIVE_TO_JAVA = ("JavaCalls::call_helper", "call_stub")


def share(part, whole):
    assert whole.samples >= ENOUGH_SAMPLES, whole.commonest()
    return part.samples / whole.samples


def assert_chain(stacks, *chain):
    """The chain appears in whole stacks, frame for frame."""
    found = stacks.whole().through(*chain).samples
    assert found >= ENOUGH_SAMPLES, stacks.commonest()


def helper_state(profile):
    [jvm] = profile.summary["jvms"]
    return jvm["helper"]


def foreign_files(jvm):
    """What is in the two places where the helper can be delivered, less the JVM's and runc's."""
    jvms_own = (".java_pid1", "hsperfdata_")
    in_tmp = [name for name in os.listdir(jvm.root / "tmp") if not name.startswith(jvms_own)]
    in_dev = [
        entry.name
        for entry in os.scandir(jvm.proc / "root/dev")
        if entry.is_file(follow_symlinks=False)
    ]
    return in_tmp + in_dev


def assert_untouched(jvm):
    """No attach was even begun: a JVM keeps its listener and socket once they exist."""
    threads = [(task / "comm").read_text() for task in (jvm.proc / "task").iterdir()]
    assert "Attach Listener\n" not in threads
    assert not (jvm.root / "tmp/.java_pid1").exists()
    assert foreign_files(jvm) == []
    assert jvm.output() == "ready\n"
