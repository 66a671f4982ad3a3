"""The collector, when its recording is cut into windows and never ends."""

import signal
import tempfile
from pathlib import Path

from capture.test_lost_samples import SECONDS_TO_FILL
from checks import FAST, HZ, assert_chain, assert_share, assert_untouched
from outcomes import SPLIT_CHAIN, wait_for_cpu_of_all
from rigs.agent import Agent
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.pushed import start_and_samples
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS


def render(node, windows):
    folder = Path(tempfile.mkdtemp(dir=node.folder))
    result = node.run(JPROF_BPF, "render", *windows, "-o", folder)
    assert result.returncode == 0, result.stderr
    return Report(folder)


def test_windows_add_up_to_the_cpu_time_and_each_names_its_jvm(node, debian_jdk):
    jvm = debian_jdk.start(node, "Split")
    agent = Agent(node, FAST, "--window=0.2")
    before = jvm.cpu_seconds()
    jvm.release()
    jvm.wait_for_cpu(1)
    agent.wait_for_windows(2)
    amid = max(agent.windows()[1:], key=lambda window: start_and_samples(window)[1])
    assert_untouched(jvm)
    jvm.freeze()
    used = jvm.cpu_seconds() - before
    jvm.kill()
    agent.stop()

    stacks = render(node, agent.windows()).profile(jvm.id).stacks
    assert 0.8 * used * HZ <= stacks.samples <= 1.2 * used * HZ + 50
    assert_chain(stacks, *SPLIT_CHAIN)
    [listed] = render(node, [amid]).profile(jvm.id).summary["jvms"]
    assert listed["version"].startswith("17.") and listed["helper"] == "skipped"


def test_names_stay_right_after_the_collector_has_forgotten_them(node, debian_jdk):
    """A cold javac brings so many frames that quieter windows find the table cluttered."""
    split = debian_jdk.start(node, "Split")
    javac = debian_jdk.start(node, "JavacLoop")
    spinner = Container(node, "spinner")
    agent = Agent(node, "--frequency=999", "--window=0.1", "--verbose")
    split.release()
    wait_for_cpu_of_all([split, spinner], 0.3)
    for each in (split, spinner):  # They would only slow javac down.
        each.freeze()
    javac.release()
    javac.wait_for_cpu(3)
    javac.kill()
    for each in (split, spinner):
        each.thaw()
    agent.wait_for_message("forgetting")
    agent.wait_for_windows(2)
    earlier = agent.windows()
    wait_for_cpu_of_all([split, spinner], 0.3)
    agent.stop()

    report = render(node, sorted(set(agent.windows()) - set(earlier)))
    java, native = report.profile(split.id).stacks, report.profile(spinner.id).stacks
    assert_share(java.through("call_stub", "Split.main"), java, 0.99, samples=200)
    assert_share(native.through("main", "keep_busy"), native, samples=200)
    assert not [frame for frame in java.frames | native.frames if "javac" in frame]


def test_a_loss_counts_in_one_window_only(node, debian_jdk):
    jvm = debian_jdk.start(node, "Deep", ["-Xint"])
    agent = Agent(node, "--frequency=1999", "--window=0.2")
    jvm.release()
    jvm.wait_for_cpu(0.1)
    agent.process.send_signal(signal.SIGSTOP)
    jvm.wait_for_cpu(SECONDS_TO_FILL)
    jvm.kill()
    agent.process.send_signal(signal.SIGCONT)
    agent.wait_for_windows(3)
    earlier = agent.windows()
    Container(node, "spinner").wait_for_cpu(0.05)
    agent.stop()

    assert render(node, earlier).summary["lost_samples"] > 0
    assert render(node, sorted(set(agent.windows()) - set(earlier))).summary["lost_samples"] == 0
    assert "samples were lost, as the collector fell behind" in agent.stderr.read_text()


def test_windows_without_samples_can_be_rendered_among_others(node):
    spinner = Container(node, "spinner")
    agent = Agent(node, FAST, "--window=0.1", "--pid", spinner.pid)
    spinner.wait_for_cpu(0.1)
    spinner.freeze()
    agent.wait_for_windows(4)
    agent.stop()

    samples = {window: start_and_samples(window)[1] for window in agent.windows()}
    idle = [window for window, count in samples.items() if not count]
    everything, busy = render(node, samples).summary, render(node, samples.keys() - idle).summary
    assert everything["samples"] == sum(samples.values())
    assert everything["duration_seconds"] > busy["duration_seconds"]
    refusal = node.run(JPROF_BPF, "render", *idle, "-o", "report")
    assert (refusal.returncode, "no samples in any of the files" in refusal.stderr) == (1, True)


def test_it_ends_with_the_processes_that_it_was_given(node):
    spinner = Container(node, "spinner")
    agent = Agent(node, FAST, "--pid", spinner.pid)
    spinner.wait_for_cpu(0.2)
    spinner.kill()

    assert agent.process.wait(TIMEOUT_SECONDS) == 0
    assert "The selected processes have ended." in agent.stderr.read_text()
    assert_chain(render(node, agent.windows()).profile(spinner.id).stacks, "main", "keep_busy")


def test_a_selected_cgroup_that_is_made_anew_is_still_sampled(node):
    unit = node.cgroup / "shop.slice"
    unit.mkdir()
    agent = Agent(node, FAST, "--window=0.2", "--cgroup=/shop.slice")
    unit.rmdir()
    spinner = Container(node, "spinner", parent_cgroup="/shop.slice")
    agent.wait_for_windows(5)
    spinner.wait_for_cpu(0.2)
    agent.stop()

    folder = node.folder / "report"
    result = node.run(JPROF_BPF, "query", "--store", agent.store, "-o", folder)
    assert result.returncode == 0, result.stderr
    assert_chain(Report(folder).profile(spinner.id).stacks, "main", "keep_busy")
