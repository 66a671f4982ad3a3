"""What a person at a terminal sees."""

import re

from checks import FAST, assert_chain
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.report import Report
from rigs.terminal import CTRL_C, Terminal
from rigs.waiting import TIMEOUT_SECONDS, wait_until


def test_progress_then_ctrl_c_then_a_table_and_all_files(node):
    spinner = Container(node, "spinner")
    with Terminal() as terminal:
        command = [JPROF_BPF, "--all", "--duration", "1h", FAST, "--output", "report"]
        collector = terminal.start(node, *command)

        def sample_counts_shown():
            return set(re.findall(r"([\d,]+) samples", terminal.text()))

        wait_until(lambda: len(sample_counts_shown()) >= 3, "the progress to advance")
        spinner.wait_for_cpu(0.3)
        terminal.type(CTRL_C)
        assert collector.wait(TIMEOUT_SECONDS) == 0
        wait_until(lambda: "index.html" in terminal.text(), "the way to the report")
        screen = terminal.text()

    report = Report(node.folder / "report")
    profile = report.profile(spinner.id)
    name, graph = profile.summary["name"], profile.summary["files"]["html"]
    assert re.search(rf"{name} +\d+\.\d+ +[\d.]+% .*\n +[\d.]+%  keep_busy", screen), screen
    assert_chain(profile.stacks, "main", "keep_busy")
    assert "keep_busy" in report.graph_data(profile)
    assert graph in (report.folder / "index.html").read_text()
