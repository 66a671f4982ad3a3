"""Go programs, whose runtime switches stacks, and Node.js under --perf-basic-prof."""

import re
import shutil
from pathlib import Path

import pytest

from checks import FASTER, ONLY_CONTAINERS, assert_chain, assert_share, share
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import CHECKOUT

GAP = "[native frames]"
GO_MAIN = ("runtime.goexit", "runtime.main", "main.main")
HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage")
NODE_MOUNTS = {"/js": CHECKOUT / "tests/workloads/js", str(HUGE_PAGES): HUGE_PAGES}
CALLS = ("serve", "outer", "middle", "leaf")


def record(*command, cpu_seconds, warm_up=0.0, mounts=None):
    with Node() as node:
        program = Container(node, *command, mounts=mounts)
        program.wait_for_cpu(warm_up)
        collector = Collector(node, ONLY_CONTAINERS, FASTER)
        collector.wait_for_tables(program)
        program.wait_for_cpu(cpu_seconds)
        return collector.stop().profile(program.id)


@pytest.fixture(scope="module", params=["go_spinner", "go_spinner_debian"])
def go(request):
    """The first is stripped. Debian's Go is from before its runtime had frames throughout."""
    with Node() as node:
        # A stack copy cannot lead from the system stack to a goroutine, so a twin gets the tables.
        twin, program = Container(node, request.param), Container(node, request.param)
        program.freeze()
        collector = Collector(node, ONLY_CONTAINERS, FASTER)
        collector.wait_for_tables(twin)
        twin.kill()
        program.thaw()
        program.wait_for_cpu(2)
        return collector.stop().profile(program.id).stacks


def test_go_has_whole_and_named_stacks(go):
    assert_share(go.whole(), go, 0.99, samples=1200)
    names = [name for name in go.whole().frames if not name.endswith("_[k]")]
    assert not [name for name in names if re.match(r"\[unk|.*go_spinner.*[]+]", name)]


def test_a_go_leaf_without_a_frame_keeps_its_caller(go):
    assert_chain(go, *GO_MAIN, "main.middle", "main.leaf")
    assert go.through("main.main", "main.leaf").samples == 0


def test_go_is_followed_from_the_vdso_back_to_the_goroutine(go):
    in_vdso = go.through("time.now").where(lambda stack: stack[-1] != "time.now")
    joined = in_vdso.whole().through(*GO_MAIN, "main.readClock")
    assert_share(joined, in_vdso, 0.99, samples=200)


def node_mounts():
    mounts = NODE_MOUNTS | {"/node": Path(shutil.which("node")).resolve()}
    if Path("/usr/share/nodejs").exists():  # Debian's has parts of itself there.
        mounts["/usr/share/nodejs"] = Path("/usr/share/nodejs")
    return mounts


def run_node(*flags, **options):
    command = (*flags, "--no-turbo-inlining", "/js/calls.js")
    return record(*command, mounts=node_mounts(), **options).stacks


def functions(stack):
    return tuple(frame.split()[0] for frame in stack if " /js/calls.js:" in frame)


@pytest.fixture(scope="module", params=["--opt", "--no-opt --no-sparkplug"])
def javascript(request):
    """Optimised, and interpreted."""
    flags = ("--perf-basic-prof", "--interpreted-frames-native-stack", *request.param.split())
    return run_node("/node", *flags, warm_up=0.3, cpu_seconds=2)


def test_node_has_whole_and_named_stacks(javascript):
    good = javascript.whole().where(lambda stack: "[unknown]" not in stack)
    assert_share(good, javascript, samples=1600)
    in_leaf = javascript.where(lambda stack: "leaf" in functions(stack))
    assert_chain(in_leaf, "node::Start")


def test_no_javascript_caller_is_skipped_unmarked(javascript):
    calling = javascript.where(lambda stack: {"middle", "leaf"} & set(functions(stack)))
    exact = calling.whole().where(lambda stack: GAP not in stack)
    wrong = exact.where(lambda stack: functions(stack) not in (CALLS, CALLS[:-1]))
    assert_share(exact, calling, 0.95, samples=800)
    assert wrong.samples == 0, wrong.commonest()


def test_node_keeps_its_names_on_large_pages():
    if "[never]" in (HUGE_PAGES / "enabled").read_text():
        pytest.skip("Node.js moves its code only where there are transparent huge pages")
    flags = ("--use-largepages=on", "--perf-basic-prof", "--interpreted-frames-native-stack")
    stacks = run_node("/node", *flags, warm_up=0.3, cpu_seconds=1)
    good = stacks.whole().where(lambda stack: "[unknown]" not in stack)
    assert_share(good, stacks, samples=800)
    assert_chain(stacks, "node::Start")


def test_a_map_that_node_does_not_write_names_nothing():
    stale = "echo '0 7fffffffffff JS:*stale' > /tmp/perf-1.map; exec 5< /tmp/perf-1.map"
    stacks = run_node("sh", "-c", f'{stale}; exec /node "$@"', "sh", warm_up=0.3, cpu_seconds=0.5)
    assert "stale" not in stacks.frames
    assert share(stacks.through("[truncated]", "[unknown]"), stacks) > 0.1, stacks.commonest()
