"""What a person at a terminal sees."""

import contextlib
import os
import pty
import re

from checks import FAST, assert_chain
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS, wait_until

CTRL_C = b"\x03"


class Terminal:
    def __init__(self):
        self.keyboard, self.device = pty.openpty()
        os.set_blocking(self.keyboard, False)
        self._shown = b""

    def text(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                self._shown += os.read(self.keyboard, 4096)
        return self._shown.decode(errors="replace")

    def close(self):
        os.close(self.keyboard)
        os.close(self.device)


def test_progress_then_ctrl_c_then_a_table_and_all_files(node):
    spinner = Container(node, "spinner")
    with contextlib.closing(Terminal()) as terminal:
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal.device)
        command = [JPROF_BPF, "--all", "--duration", "1h", FAST, "--output", "report"]
        collector = node.start("setsid", "--ctty", *command, **streams)

        def sample_counts_shown():
            return set(re.findall(r"([\d,]+) samples", terminal.text()))

        wait_until(lambda: len(sample_counts_shown()) >= 3, "the progress to advance")
        spinner.wait_for_cpu(0.3)
        os.write(terminal.keyboard, CTRL_C)
        assert collector.wait(TIMEOUT_SECONDS) == 0
        wait_until(lambda: "index.html" in terminal.text(), "the way to the report")
        screen = terminal.text()

    report = Report(node.folder / "report")
    profile = report.profile(spinner.id)
    name, graph = profile.summary["name"], profile.summary["files"]["html"]
    assert re.search(rf"{name} +\d+\.\d+ +[\d.]+% +keep_busy .*{graph}", screen), screen
    assert_chain(profile.stacks, "main", "keep_busy")
    assert "keep_busy" in report.graph_data(profile)
    assert graph in (report.folder / "index.html").read_text()
