"""The JDKs that run, or that a command will start, are read before sampling begins."""

import signal

import pytest

from checks import FAST, share
from outcomes import wait_for_cpu_of_all
from rigs.collector import Collector
from rigs.paths import JPROF_BPF, WORKLOADS

# The command prints when a stand-in for libjvm was last read. /run is the node's own tmpfs.
SCENE = f"""
    mkdir -p /run/jdk/bin /run/jdk/lib/server
    cd /run
    cp /usr/bin/stat jdk/bin/java
    cp {WORKLOADS}/spinner jdk/lib/server/libjvm.so
    touch -a -d @0 jdk/lib/server/libjvm.so
    printf '#!/bin/sh\\nstat "$@"\\n' > script
    chmod +x script
    ln -s jdk/bin/java link
    export $0
    {JPROF_BPF} -- "$1" -c %X jdk/lib/server/libjvm.so
"""


@pytest.mark.parametrize(
    ("variable", "command", "is_read"),
    [
        ("JAVA_HOME=", "./link", True),
        ("JAVA_HOME=/run/jdk", "./script", True),
        ("PATH=/run/jdk/bin:/usr/bin", "./script", True),
        ("JAVA_HOME=/run/jdk", "stat", False),
    ],
)
def test_only_a_jdk_s_program_or_a_script_waits_for_that(node, variable, command, is_read):
    result = node.run("env", "-u", "JAVA_HOME", "sh", "-ec", SCENE, variable, command)
    assert result.returncode == 0, result.stderr
    assert (int(result.stdout) > 0) == is_read


def test_running_jvms_are_walked_whole_with_no_further_work_of_the_collector(node, jdks):
    # Each JDK gets one worker, which reads libjvm.so before the launcher's library.
    jvms = [jdk.start(node, "Split") for jdk in jdks[-2:]]
    collector = Collector(node, "--all", FAST, "--helper=never")
    collector.process.send_signal(signal.SIGSTOP)
    for jvm in jvms:
        jvm.release()
    wait_for_cpu_of_all(jvms, 0.4)
    collector.process.send_signal(signal.SIGCONT)
    report = collector.stop()

    for jvm in jvms:
        stacks = report.profile(jvm.id).stacks
        working = stacks.through("Work.spin")
        assert working.samples >= 100, stacks.commonest()
        assert share(working.whole(), working) >= 0.95, stacks.commonest()
