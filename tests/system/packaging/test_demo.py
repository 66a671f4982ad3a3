"""The demo is the first thing that a new user runs."""

import os
import subprocess
import sys

from rigs.paths import CHECKOUT
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS


def test_the_demo_profiles_its_containers_and_says_where_the_graphs_are(tmp_path):
    command = [sys.executable, "-B", CHECKOUT / "examples/demo/demo.py", "-d", "3", "-o", tmp_path]
    printed = subprocess.check_output(
        command,
        env=os.environ | {"PYTHONPATH": CHECKOUT / "tests"},
        text=True,
        timeout=TIMEOUT_SECONDS,
    )

    report = Report(tmp_path)
    assert len(report.container_ids) == 5
    for container_id in report.container_ids:
        assert str(tmp_path / report.profile(container_id).summary["files"]["html"]) in printed
    assert "\nshop/checkout-7d9f/server " in printed
    frames = set().union(*(profile.stacks.frames for profile in report.profiles))
    assert {"Shop.checkout", "JavacLoop.main", "aeMain", "lzma_code"} <= frames

    [slow] = [each for each in report.profiles if "payments" in each.summary["name"]]
    wall = slow.events["wall"].whole()
    for method, state in [
        ("Payments$ConnectionPool.borrow", "[wait]"),
        ("Payments$Ledger.post", "[lock Payments$Ledger]"),
        ("Payments.checkForFraud", "[network]"),
        ("java.util.concurrent.ThreadPoolExecutor.getTask", "[idle]"),
    ]:
        assert wall.through(method).through(state).samples, wall.through(method).commonest()
    assert "Payments$Ledger.post" in slow.events["holder"].frames
