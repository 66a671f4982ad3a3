"""The rest of the arm64 port: each JDK, and native code of each kind. For `make test-kernels`."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from checks import FASTER, assert_chain, helper_state, share
from rigs.call_graph import check_calls
from rigs.guest import Guest, with_jdk
from rigs.guest_recording import Program, record_in_guest
from rigs.paths import CACHE
from rigs.pprof import Pprof
from runtime.test_cgo import TO_C
from runtime.test_chains import CHAINS, assert_only_way
from runtime.test_go_and_node import CALLS, GAP, GO_MAIN, NODE_MOUNTS, functions
from runtime.test_python import SCRIPTS, assert_exact_chains
from runtime.test_virtual_threads import CARRIER, FROZEN

GUEST = Guest(CACHE / "guest-6.1-arm64")


def record(guest, folder, programs, *options):
    profiles = record_in_guest(guest, folder, list(programs.values()), FASTER, *options)
    return dict(zip(programs, profiles, strict=True))


@pytest.fixture(scope="module")
def java(jdk, tmp_path_factory):
    guest, emulated = with_jdk(GUEST, jdk.release)
    signing = ["-XX:UseBranchProtection=pac-ret"] if jdk.release >= 21 else []

    def program(main_class, *flags, **options):
        return Program(emulated.command(main_class, [*signing, *flags]), emulated.mounts, **options)

    programs = {
        "chains": program("Chains", "-Dbudget.ms=150", *jdk.helper_flags, gets_helper=True),
        "javac-G1": program("JavacLoop", "-XX:+UseG1GC", cpu_seconds=8),
        "opaque": program("Opaque", cpu_seconds=0.7),
    }
    if jdk.release in (17, 25):  # Their barriers push words, and make frame records of their own.
        for collector in ("Z", "Shenandoah"):
            flag = f"-XX:+Use{collector}GC"
            programs[f"javac-{collector}"] = program("JavacLoop", flag, "-Xmx300m", cpu_seconds=4)
    if jdk.release >= 21:
        programs["virtual"] = program("VirtualThreads", cpu_seconds=1.5)
    return record(guest, tmp_path_factory.mktemp("java"), programs, "--threads")


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_chain(java, chain):
    expected = ";".join(["call_stub", "Chains.main", *chain])  # Debian strips JDK 8's libjvm.
    assert helper_state(java["chains"]) == "loaded"
    assert_only_way(java["chains"].stacks, chain[0], chain[-1], lambda stack: expected in stack)


def javac_runs(java):
    return {name: profile for name, profile in java.items() if name.startswith("javac")}


def test_javac_has_whole_and_named_stacks(java):
    for name, profile in javac_runs(java).items():
        good = profile.stacks.whole().where(lambda stack: "[unknown java]" not in stack)
        assert share(good, profile.stacks) >= 0.99, (name, profile.summary["truncated_by_cause"])


def test_javacs_callers_really_make_the_calls_that_are_shown(java, jdk):
    for name, profile in javac_runs(java).items():
        calls, impossible = check_calls(jdk, profile.stacks, "com.sun.tools.javac.")
        assert calls > 10_000
        assert impossible.total() <= calls / 10_000, (name, impossible.most_common(5))


def test_java_frames_are_found_above_code_that_cannot_be_walked(java):
    in_library = java["opaque"].stacks.through("beyond")
    below = ("Opaque.opaque", GAP, "call_opaquely", "beyond")
    joined = in_library.whole().through("Opaque.work", "Opaque.outer", *below)
    assert share(joined, in_library) >= 0.95, in_library.commonest()
    assert_chain(joined, "call_stub", "Opaque.callback", "Opaque.inner", *below)


@pytest.mark.jdks(21, 25)
def test_a_virtual_threads_frames_are_joined_to_its_carriers(java):
    resumed = java["virtual"].stacks.through("VirtualThreads.descend", "VirtualThreads.afterYield")
    joined = resumed.whole().through(*CARRIER, FROZEN, "VirtualThreads.descend")
    assert share(joined, resumed) >= 0.99, resumed.commonest()


@pytest.fixture(scope="module")
def native_profiles(tmp_path_factory):
    node = ["node", "--perf-basic-prof", "--no-turbo-inlining", "/js/calls.js"]
    folder = tmp_path_factory.mktemp("native")
    shutil.copytree(NODE_MOUNTS["/js"], folder / "js")
    node_mounts = {"/js": Path("/out/js"), "/usr/share/nodejs": Path("/usr/share/nodejs")}
    programs = {
        "odd_frames": Program(["odd_frames"]),
        "musl": Program(["musl_static"]),
        "go": Program(["go_spinner"], cpu_seconds=1.5, is_gated=False),
        "cgo": Program(["cgo_new_stripped"], cpu_seconds=1.5),
        "node": Program(node, node_mounts, cpu_seconds=10, is_gated=False),
    }
    guest = replace(GUEST, layers=(CACHE / "arm64-node",))
    return record(guest, folder, programs)


@pytest.fixture(scope="module")
def native(native_profiles):
    return {name: profile.stacks for name, profile in native_profiles.items()}


@pytest.mark.parametrize("program", ["odd_frames", "musl", "go", "node"])
def test_native_stacks_are_whole_once_the_tables_are_read(native_profiles, program):
    """The guest's one CPU takes seconds for Node's. Go has the same target as on x86-64."""
    summary = native_profiles[program].summary
    early = summary["truncated_by_cause"].get("tables not loaded in time", 0)
    later = summary["samples"] - early
    assert later >= summary["samples"] / 2
    truncated = (summary["truncated_samples"] - early) / later
    assert truncated <= (0.05 if program == "go" else 0.01), summary["truncated_by_cause"]


@pytest.mark.parametrize(
    ("program", "caller", "restorer"),
    [
        ("odd_frames", ("main", "interrupted"), "__kernel_rt_sigreturn"),
        ("musl", ("main", "raise"), "__restore"),
    ],
)
def test_a_signal_handler_is_joined_to_the_code_that_it_interrupted(
    native, program, caller, restorer
):
    assert_chain(native[program].through(restorer, "on_signal"), *caller)


def test_the_vdso_is_named_and_walked(native):
    vdso = re.compile(r";main;read_clock;(__)?clock_gettime;__kernel_clock_gettime$")
    assert_chain(native["odd_frames"].where(lambda stack: vdso.search(";".join(stack))), "main")


def test_musl_is_walked_without_tables(native):
    assert_chain(native["musl"], "main", "print_numbers", "snprintf", "vsnprintf", "vfprintf")
    assert_chain(native["musl"].through("compare"), "sort", "qsort_r")


def test_a_go_leaf_without_a_frame_keeps_its_caller(native):
    assert_chain(native["go"], *GO_MAIN, "main.middle", "main.leaf")
    assert native["go"].through("main.main", "main.leaf").samples == 0


def test_c_is_joined_to_the_goroutine_that_called_it(native):
    assert_chain(native["cgo"], *GO_MAIN, "main.work", "main.longCall", "main._Cfunc_c_spin", *TO_C)


def test_no_javascript_caller_is_skipped_unmarked(native):
    calling = native["node"].whole().where(lambda stack: {"middle", "leaf"} & set(functions(stack)))
    exact = calling.where(lambda stack: GAP not in stack)
    wrong = exact.where(lambda stack: functions(stack) not in (CALLS, CALLS[:-1]))
    assert share(exact, calling) >= 0.7, calling.commonest()
    assert wrong.samples == 0, wrong.commonest()


def test_python_and_its_forks_have_their_exact_chains(tmp_path):
    shutil.copytree(SCRIPTS, tmp_path / "py")
    mounts = {"/py": Path("/out/py"), "/usr/lib/python3.13": Path("/usr/lib/python3.13")}
    python = Program(["python3.13", "-X", "perf", "/py/calls.py"], mounts, cpu_seconds=10)
    guest = replace(GUEST, layers=(CACHE / "arm64-python",))
    [profile] = record_in_guest(guest, tmp_path, [python], FASTER)
    slow_start = {"tables not loaded in time", "container over its share"}  # As for Node.js.
    for sample in Pprof(tmp_path / "report" / profile.summary["files"]["pprof"]).samples:
        if sample.labels.get("truncated") not in (None, *slow_start):
            # Only before Python starts: a part of glibc's loader has no unwind information.
            assert "ld-linux" in sample.frames[1].name, sample
    assert share(profile.stacks.whole(), profile.stacks) >= 1 / 3
    assert_exact_chains(profile.stacks.whole())
