"""Many JVMs in one recording, and what each of them is owed whatever its state or container."""

import math
import re
import signal
import subprocess
from dataclasses import dataclass

from checks import FAST, assert_chain
from rigs.collector import Collector
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.report import Profile
from rigs.waiting import wait_until

SPLIT_CHAIN = ("call_stub", "Split.main", "Split.threeQuarters", "Work.spin")
NEIGHBOUR_CHAIN = ("call_stub", "Neighbour.main")
FASTER_CPU_SECONDS = 0.15  # With FASTER, as many samples as run_all() gives with FAST.
NOTED_PERCENT = 5
OUR_FILES = re.compile(r"\.jprof|\.attach_pid|perf-\d+\.map")

# Many busy JVMs together get the CPU share of this many, or the test beside them would miss the
# time limits of jprof-bpf.
CROWD_WEIGHT = 4
WEIGHT_PER_NICE = 1.25


@dataclass(frozen=True)
class Outcome:
    """It outlives the node, so that no JVM is kept busy while the tests look."""

    profile: Profile
    terminal: str
    answer: str  # For it alone, since the terminal has only the busiest.
    output: str
    is_alive: bool
    files: list[str]

    @property
    def helper(self):
        [jvm] = self.profile.summary["jvms"]
        return jvm["helper"]

    @property
    def reason(self):
        [jvm] = self.profile.summary["jvms"]
        return jvm["reason"]

    def assert_named_and_unharmed(self, chain=SPLIT_CHAIN, files=()):
        assert self.output == "ready\n"
        assert self.is_alive
        assert self.files == sorted(files)
        assert_chain(self.profile.stacks, *chain)

    def assert_loaded(self, note=None, **expected):
        self.assert_named_and_unharmed(**expected)
        assert (self.helper, self.reason) == ("loaded", note)

    def assert_told(self, helper, words, **expected):
        self.assert_named_and_unharmed(**expected)
        assert self.helper == helper, self.reason
        assert words in self.reason
        if helper == "loaded":  # Its trouble is a warning.
            assert self.reason in self.terminal
            return
        figures = self.profile.summary
        inexact = figures["coarse_samples"] + figures["truncated_samples"]
        matters = helper == "failed" or inexact * 100 >= figures["samples"] * NOTED_PERCENT
        assert (self.reason in self.answer) == (matters or "JAVA_TOOL_OPTIONS" in self.reason)


def outcome_of(jvm, collector, report, container_id=None):
    proc = jvm.jvm_proc()
    profile = report.profile(container_id or jvm.id)
    summary = [JPROF_BPF, "summary", report.folder / profile.summary["files"]["pprof"]]
    return Outcome(
        profile=profile,
        answer=subprocess.check_output(summary, text=True),
        terminal=collector.stdout.read_text() + collector.stderr.read_text(),
        output=jvm.output(),
        is_alive=proc is not None,
        files=our_files(jvm.root, proc and proc / "root"),
    )


def our_files(rootfs, live_root):
    """Mounts show only through the live root, and absolute links lead astray there."""
    paths = list(rootfs.rglob("*"))
    for folder in [live_root / "tmp", live_root / "dev"] if live_root else []:
        if folder.is_dir() and not folder.is_symlink():
            paths += folder.iterdir()
    return sorted({path.name for path in paths if OUR_FILES.match(path.name)})


def start_all(node, jdk, options_by_name):
    """Side by side, which is quicker than one by one. Each runs Split unless it has a `command`."""
    jvms = {}
    for name, options in options_by_name.items():
        settings = {"command": jdk.command("Split", jdk.helper_flags), **options}
        mounts = jdk.mounts | settings.pop("mounts", {})
        jvms[name] = Container(node, *settings.pop("command"), mounts=mounts, **settings)
    for jvm in jvms.values():
        jvm.wait_for_output("ready\n")
    return jvms


def run_all(jvms, cpu_seconds=0.3):
    """Releases them, and waits until each has used this much more CPU time."""
    nice = round(math.log(max(1, len(jvms) / CROWD_WEIGHT), WEIGHT_PER_NICE))
    for jvm in jvms:
        jvm.set_nice(nice)
        jvm.release()
    wait_for_cpu_of_all(jvms, cpu_seconds)


def wait_for_cpu_of_all(jvms, cpu_seconds):
    goals = {jvm: jvm.cpu_seconds() + cpu_seconds for jvm in jvms}
    for jvm, goal in goals.items():
        jvm.wait_for_cpu(goal - jvm.cpu_seconds())


def finish(collector, jvms):
    """Stops the recording, and gives each JVM's outcome once it has run on for a little."""
    report = collector.stop()
    wait_for_cpu_of_all(jvms, 0.03)
    return {jvm: outcome_of(jvm, collector, report) for jvm in jvms}


def run_and_kill_behind_the_back_of(collector, jvm):
    collector.process.send_signal(signal.SIGSTOP)
    jvm.release()
    jvm.wait_for_cpu(1.5)
    jvm.kill()
    collector.process.send_signal(signal.SIGCONT)
    return collector.stop().profile(jvm.id).stacks


class Latecomer(Container):
    """A JVM that starts on request. JVMs get the helper in turn, so it is the last to be tried."""

    def __init__(self, node, jdk):
        command = jdk.command("Neighbour", jdk.helper_flags)
        super().__init__(node, "sh", "-c", 'read _; exec "$@"', "sh", *command, mounts=jdk.mounts)

    def start_and_wait_for_its_turn(self, collector):
        self.release()
        self.wait_for_output("ready\n")
        self.release()  # The collector does not look at a process until it has a sample of it.
        collector.wait_for_helper(self)
        wait_until(lambda: not collector.attach_children(), "slower attaches to end")


def try_all(node, jdk, *arguments, frequency=FAST):
    """Starts a collector, and returns it once each JVM in the node has had its first attempt."""
    last = Latecomer(node, jdk)
    collector = Collector(node, "--all", frequency, *arguments)
    last.start_and_wait_for_its_turn(collector)
    last.kill()
    return collector
