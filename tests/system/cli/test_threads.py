"""`jprof-bpf threads` says what jstack says, also of JVMs that jstack cannot reach."""

import json
import os
import re
import signal

import pytest

from dump_checks import (
    HANGING_FLAGS,
    HUNG,
    SPINNING,
    THREADS,
    UNBIASED_FLAGS,
    assert_hung,
    assert_spinning,
    assert_stuck,
    assert_stuck_text,
    deadlock_summary,
    parse_json,
    parse_text,
)
from rigs.container import Container
from rigs.footprint import thread_names
from rigs.paths import JPROF_BPF


def dump(node, *options):
    result = node.run(JPROF_BPF, "threads", *options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def jstack(node, jvm):
    in_utf8 = [f"-J-D{each}.encoding=UTF-8" for each in ("file", "stdout")]
    result = node.run("runc", "exec", jvm.id, "/opt/java/bin/jstack", *in_utf8, "-l", "1")
    assert result.returncode == 0, result.stderr
    return result.stdout


def stop(jvm):
    os.kill(int(jvm.proc.name), signal.SIGSTOP)
    tasks = list(jvm.proc.glob("task/*/status"))
    jvm.wait_until(lambda: all(b"T (stopped)" in each.read_bytes() for each in tasks), "a stop")


def switches(jvm, tid):
    status = jvm.proc / "task" / str(tid) / "status"
    return re.findall(rb"ctxt_switches:.*", status.read_bytes())


def test_it_says_what_jstack_says(node, jdk):
    jvm = jdk.start(node, "Stuck")
    assert_stuck(dump(node, "--pid", jvm.pid, "--json"))
    text = dump(node, "--container", jvm.id[:12])
    assert "Attach Listener" not in thread_names(jvm)
    assert_stuck_text(text)
    assert parse_text(text)["behind the initialiser"].heading["status"] == "waiting on condition"

    jstacks = jstack(node, jvm)
    ours, theirs = parse_text(text), parse_text(jstacks)
    if jdk.release == 11:  # Its jstack takes every Object.wait() for one that is about to end.
        theirs["listener for the bell"].awaited = ours["listener for the bell"].awaited
    for name in [*THREADS, "pool-1-thread-1"]:
        assert ours[name].held <= theirs[name].held
        ours[name].held = theirs[name].held
        assert ours[name] == theirs[name]
    lasting = {name for name in theirs if not re.search("Compiler|Attach Listener", name)}
    assert lasting <= set(ours)
    assert sorted(deadlock_summary(text)) == sorted(deadlock_summary(jstacks))


@pytest.mark.two_jdks
def test_a_jvm_that_spins_is_stopped_or_is_frozen(node, jdk):
    jvm = jdk.start(node, "Stuck", UNBIASED_FLAGS)
    jvm.release()
    jvm.wait_for_output(SPINNING)
    assert_spinning(dump(node, "--all", "--json"))
    for halt in (Container.freeze, stop):
        jvm.thaw()
        halt(jvm)
        text = dump(node, "--cgroup", jvm.cgroup, "--json")
        assert_stuck(text)
        assert_spinning(text, is_stopped=True)


@pytest.mark.two_jdks
def test_a_jvm_that_hangs_before_a_safepoint_shows_the_loop_to_blame(node, jdk):
    jvm = jdk.start(node, "Stuck", HANGING_FLAGS)
    jvm.release()
    jvm.wait_for_output(HUNG)
    assert_hung(dump(node, "--pid", jvm.pid, "--json"))


def test_a_jvm_that_is_stopped_in_a_collection_has_stacks_and_a_warning(node, debian_jdk):
    jvm = debian_jdk.start(node, "Stuck", ["-XX:+UseG1GC", "-Dcollect=true", "-Drest=0"])
    jvm.release()
    jvm.wait_for_output(SPINNING)
    results = []

    def is_dumped_in_a_pause():
        os.kill(int(jvm.proc.name), signal.SIGCONT)
        jvm.wait_for_cpu(0.1)
        stop(jvm)
        results.append(node.run(JPROF_BPF, "threads", "--pid", jvm.pid, "--json"))
        return "a garbage collection did not end" in results[-1].stderr

    jvm.wait_until(is_dumped_in_a_pause, "a dump within a pause")
    reader = parse_json(results[-1].stdout)[1]["reader"]
    assert (reader["state"], reader["java_state"], reader["truncated"]) == ("network", None, None)


def test_a_thread_that_keeps_its_cpu_gets_its_stack_from_a_tick(node, debian_jdk):
    *others, last = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("it takes two CPUs")
    jvm = debian_jdk.start(node, "Stuck", HANGING_FLAGS, wrapper=["taskset", "-c", str(last)])
    jvm.release()
    jvm.wait_for_output(HUNG)
    jvm.set_nice(-20)

    def is_dumped_running():
        command = ["taskset", "-c", others[0], JPROF_BPF, "threads", "--pid", jvm.pid, "--json"]
        text = node.run(*command).stdout
        assert_hung(text)
        return parse_json(text)[1]["spinner"]["state"] == "running"

    jvm.wait_until(is_dumped_running, "a dump in which the spinner was not preempted")


def test_each_selected_jvm_is_dumped_and_no_sleeper_wakes(node, debian_jdk):
    first, second, excluded = (debian_jdk.start(node, "Stuck") for _ in range(3))
    Container(node, "sleep", "infinity")
    (sleeper,) = [
        task.parent.name
        for task in first.proc.glob("task/*/comm")
        if task.read_bytes().startswith(b"holder of")
    ]
    before = switches(first, sleeper)
    text = dump(node, "--all", "--exclude", f"*{excluded.id[:12]}", "--json")
    assert switches(first, sleeper) == before

    processes = json.loads(text)["processes"]
    assert [each["pid"] for each in processes] == [first.pid, second.pid]
    for process, jvm in zip(processes, (first, second), strict=True):
        assert jvm.id[:12] in process["profile"]
        assert not process["has_virtual_threads"]
        assert_stuck(json.dumps({"processes": [process]}))


@pytest.mark.two_jdks
def test_threads_that_swap_locks_or_come_and_go_are_no_deadlock(node, jdk):
    jvm = jdk.start(node, "Restless")
    jvm.release()
    jvm.wait_for_cpu(0.5)
    for _ in range(3):
        result = node.run(JPROF_BPF, "threads", "--pid", jvm.pid, "--json")
        process, threads = parse_json(result.stdout)
        assert process["deadlocks"] == []
        swappers = [each for name, each in threads.items() if name.startswith("swapper")]
        assert len(swappers) == 8
        for thread in swappers:
            assert any(each.startswith("Restless.swap") for each in thread["frames"]), thread


@pytest.mark.jdks(21, 25, 26, 27)
def test_virtual_threads_are_mentioned(node, jdk):
    jvm = jdk.start(node, "Restless", ["-Dvirtual=true"])
    text = dump(node, "--pid", jvm.pid)
    assert "Those that are not mounted are in no stack" in text
    assert re.search(r"   Carrying virtual thread #\d+\n(\t.*\n)*\tat Restless.stayMounted", text)


def test_a_target_without_a_jvm_is_an_error(node):
    other = Container(node, "sleep", "infinity")
    for target, status, words in [
        (["--pid", other.pid], 1, "no selected process is a JVM"),
        (["--container", "nothing"], 1, "no process matches"),
        ([], 2, "say whose threads to dump"),
    ]:
        result = node.run(JPROF_BPF, "threads", *target, "--json")
        assert (result.returncode, result.stdout) == (status, "")
        assert words in result.stderr


def test_a_kernel_without_btf_is_named_as_the_cause(node):
    hiding = 'mount -t tmpfs none /sys/kernel/btf && exec "$@"'
    result = node.run("unshare", "--mount", "sh", "-c", hiding, "-", JPROF_BPF, "threads", "--all")
    assert (result.returncode, result.stdout) == (1, "")
    assert "CONFIG_DEBUG_INFO_BTF" in result.stderr
