"""Code without unwind tables or frame pointers: musl's own, and a JNI library's."""

import shutil
import subprocess
from pathlib import Path

import pytest

from checks import FAST, FASTER, assert_chain, share
from conftest import usual_jdks
from rigs.collector import Collector
from rigs.container import Container
from rigs.footprint import thread_cpu_seconds
from rigs.node import Node
from rigs.paths import WORKLOADS

MUSL_LOADER = Path("/lib/ld-musl-x86_64.so.1")
GAP = "[native frames]"
THREADS = ("main", "late")
USUAL_RELEASES = (8, 11, 25)


def like_alpine(bundle):
    """Nothing but musl and the workloads: no glibc, no libstdc++."""
    mounts = bundle.config["mounts"]
    mounts[:] = [mount for mount in mounts if not mount["destination"].startswith("/usr")]
    (bundle.root / "usr/lib").mkdir(parents=True)
    shutil.copy(MUSL_LOADER, bundle.root / "usr/lib")


@pytest.fixture(scope="module", params=["musl_dynamic", "musl_static"])
def musl(request):
    with Node() as node:
        program = Container(node, request.param, shape=like_alpine)
        program.wait_for_output("ready\n")
        collector = Collector(node, "--all", FAST)
        program.release()
        assert program.wait() == 0, program.output()
        return collector.stop().profile(program.id).stacks


def test_a_musl_program_has_whole_stacks(musl):
    assert share(musl.whole(), musl) >= 0.98, musl.where(lambda s: "[truncated]" in s).commonest()


def test_musl_is_named_and_walked_from_inside(musl):
    assert_chain(musl, "main", "print_numbers", "snprintf", "vsnprintf", "vfprintf")


def test_musl_is_walked_from_a_callback_to_the_start_of_its_thread(musl):
    comparing = musl.through("compare")
    assert share(comparing.whole().through("sort", "qsort_r"), comparing) >= 0.98
    assert "main" not in comparing.frames


def test_musls_signal_frame_is_crossed(musl):
    in_handler = musl.through("on_signal")
    assert share(in_handler.whole().through("main", "raise"), in_handler) >= 0.98


def test_the_jni_library_really_has_no_tables():
    frames = subprocess.check_output(["readelf", "-wf", WORKLOADS / "libopaque.so"], text=True)
    symbols = subprocess.check_output(["nm", WORKLOADS / "libopaque.so"], text=True)
    [address] = [line.split()[0] for line in symbols.splitlines() if line.endswith(" beyond")]
    assert f"pc={address}" not in frames


def run_both_threads(jvm):
    """On a busy machine, one may get far less time than the other."""
    goals = {name: thread_cpu_seconds(jvm, name) + 0.3 for name in ("java", "late")}
    jvm.release()
    jvm.wait_until(
        lambda: all(thread_cpu_seconds(jvm, name) >= goal for name, goal in goals.items()),
        "CPU time of both threads",
    )
    jvm.kill()


@pytest.fixture(scope="module")
def opaque():
    with Node() as node:
        jvms = {
            (jdk.release, mode): jdk.start(node, "Opaque", [mode])
            for jdk in usual_jdks(*USUAL_RELEASES)
            for mode in ("-Xint", "-Xmixed")
        }
        collector = Collector(node, "--all", FASTER, "--threads", "--helper=never")
        for jvm in jvms.values():
            run_both_threads(jvm)
        report = collector.stop()
    return {key: report.profile(jvm.id).stacks for key, jvm in jvms.items()}


@pytest.mark.parametrize("thread", THREADS)
@pytest.mark.parametrize("mode", ["-Xint", "-Xmixed"])
@pytest.mark.usual_jdks(*USUAL_RELEASES)
def test_java_frames_are_found_above_code_that_cannot_be_walked(opaque, jdk, mode, thread):
    stacks = opaque[jdk.release, mode].of_thread(thread)
    assert_chain(stacks, "Opaque.work", "Opaque.plain", "Java_Opaque_plain", "plain_inner")

    below = ("Opaque.opaque", GAP, "call_opaquely", "beyond")
    in_library = stacks.through("beyond")
    joined = in_library.whole().through("Opaque.work", "Opaque.outer", *below)
    assert share(joined, in_library) >= 0.95, in_library.commonest()
    assert_chain(joined, "call_stub", "Opaque.callback", "Opaque.inner", *below)
