"""A collector that stands still while the ring fills up says what it has missed."""

import os
import signal

import pytest

from rigs.collector import Collector
from rigs.container import Container
from rigs.node_files import NodeFiles, Pod
from system.test_selectors import start_in_pod

# The ring holds up to 4 KB for each sample of a second on all CPUs, and 4 MB at the least. Each of
# Deep's samples takes 24 KB.
HZ = 1999
SECONDS_TO_FILL = max(0.5, os.cpu_count() / 4)

# Its name needs more room than even a small sample leaves.
LONG_CGROUP = f"/{'x' * 250}" * 4


def start_fillers(node, jdk):
    """One has large samples that fill the ring soon, and the other's fit in what those leave."""
    return jdk.start(node, "Deep", ["-Xint"]), Container(node, "spinner")


def start_collector(node):
    return Collector(node, "--all", f"--frequency={HZ}", "--helper=never")


def stall_until_the_ring_is_full(collector, fillers):
    jvm, small_samples = fillers
    jvm.release()
    collector.wait_for_tables(jvm)  # Without them its samples would be small.
    collector.process.send_signal(signal.SIGSTOP)
    jvm.wait_for_cpu(SECONDS_TO_FILL)
    small_samples.wait_for_cpu(0.1)
    for each in fillers:
        each.freeze()


def test_each_loss_is_counted_under_its_cause(node, debian_jdk):
    fillers = start_fillers(node, debian_jdk)
    collector = start_collector(node)
    stall_until_the_ring_is_full(collector, fillers)
    unseen = Container(node, "spinner", parent_cgroup=LONG_CGROUP)
    unseen.wait_for_cpu(0.1)
    unseen.kill()
    collector.process.send_signal(signal.SIGCONT)
    report = collector.stop()

    lost = report.summary["lost_by_cause"]
    behind, unknown = lost["collector fell behind"], lost["cgroup unknown"]
    assert min(behind, unknown) >= 0.05 * HZ
    assert behind + unknown == report.summary["lost_samples"]
    assert unseen.id not in report.container_ids
    warnings = collector.stderr.read_text()
    assert f" {behind} samples were lost, as the collector fell behind" in warnings
    assert f" {unknown} samples were lost before the collector learned of their cgroup" in warnings


def test_a_container_that_cannot_be_selected_by_name_in_a_stall_has_its_losses_counted(node):
    files = NodeFiles(node.folder / "host")
    options = ("--namespace=shop", "--host-root", files.root, f"--frequency={HZ}")
    known = start_in_pod(node, files, Pod("shop", "checkout-0"), "server")
    collector = Collector(node, *options)
    known.wait_for_cpu(0.1)  # Without samples there would be no report.
    known.freeze()
    collector.process.send_signal(signal.SIGSTOP)
    unwanted = start_in_pod(node, files, Pod("bank", "vault-0"), "server")
    unwanted.wait_for_cpu(1.5)  # After a second, a wait counts as a stall.
    unwanted.freeze()
    wanted = start_in_pod(node, files, Pod("shop", "ledger-0"), "server")
    wanted.wait_for_cpu(0.5)
    wanted.freeze()
    collector.process.send_signal(signal.SIGCONT)
    report = collector.stop()

    lost = report.summary["lost_by_cause"]
    assert lost == {"collector fell behind": pytest.approx(wanted.cpu_seconds() * HZ, rel=0.25)}
