"""Exact call chains, on code that is compiled with and without the helper, and interpreted."""

import re
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from checks import (
    ENOUGH_SAMPLES,
    FAST,
    NATIVE_TO_JAVA,
    WARM,
    assert_share,
    helper_state,
    share,
)
from rigs.collector import Collector
from rigs.node import Node
from rigs.pprof import Pprof

NT_GNU_BUILD_ID = 3

MAIN = (*NATIVE_TO_JAVA, "Chains.main")

CHAINS = {
    "inlined callees": [
        "Chains.inlining",
        "Chains.outer",
        "Chains.middle",
        "Chains.inner",
        "Work.spin",
    ],
    "recursion": ["Chains.recursion", *["Chains.recurse"] * 1500, "Work.spin"],
    "jni": [
        "Chains.jni",
        "Chains.nativeMethod",
        "Java_Chains_nativeMethod",
        "native_outer",
        "native_inner",
    ],
    "lambda": [
        "Chains.lambda",
        "Chains$$Lambda.applyAsLong",
        "Chains.lambda$lambda$0",
        "Work.spin",
    ],
    "name outside the BMP": ["Chains.outsideBmp", "Chains.𠮷野家", "Work.spin"],
}


NO_HELPER = "-XX:+DisableAttachMechanism"
WAYS = {"with_helper": [], "without_helper": [NO_HELPER], "interpreted": [NO_HELPER, "-Xint"]}


@pytest.fixture(scope="module")
def recorded(jdk):
    """They share a recording, in which they run one after the other."""
    with Node() as node:
        jvms = {way: jdk.start(node, "Chains", ["-Dbudget.ms=150", *WAYS[way]]) for way in WAYS}
        collector = Collector(node, "--all", WARM, jdk.helper_option)
        jvms["with_helper"].wait_for_helper()
        for jvm in jvms.values():
            jvm.release()
            jvm.wait_for_output("done\n")
        report = collector.stop()
        profiles = {way: report.profile(jvm.id) for way, jvm in jvms.items()}
        pprof = Pprof(report.folder / profiles["with_helper"].summary["files"]["pprof"])
    assert list(map(helper_state, profiles.values())) == ["loaded", "skipped", "skipped"]
    return SimpleNamespace(profiles=profiles, frames=pprof.frames)


@pytest.fixture
def with_helper(recorded):
    return SimpleNamespace(stacks=recorded.profiles["with_helper"].stacks, frames=recorded.frames)


@pytest.fixture(params=WAYS)
def stacks(request, recorded):
    return recorded.profiles[request.param].stacks


def assert_only_way(stacks, first, last, is_expected):
    """Stacks that have both frames join them as expected, but for the odd one: a sample in a
    half-built frame can lack its caller, and one in the JVM's runtime has frames between."""
    candidates = stacks.through(first).through(last)
    expected = candidates.where(lambda stack: is_expected(";".join(stack)))
    assert_share(expected, candidates, samples=ENOUGH_SAMPLES)
    assert share(expected, candidates) >= 0.95  # The tighter bound, for a guest's few samples.


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_chain(stacks, chain):
    expected = ";".join([*MAIN, *chain])
    assert_only_way(stacks, chain[0], chain[-1], lambda stack: expected in stack)


def test_java_to_a_system_call_to_the_kernel(stacks):
    java = [
        *MAIN,
        "Chains.systemCall",
        "java.io.FileInputStream.read",
        "java.io.FileInputStream.readBytes",
    ]
    # Which of the JDK's and the kernel's functions have frames is up to their compilers.
    libjava = r"(;Java_java_io_FileInputStream_readBytes)?;readBytes(;handleRead)?"
    kernel = r";entry_SYSCALL_64\w*_\[k\];do_syscall_64_\[k\](;\w+_\[k\])*;vfs_read_\[k\]"
    libc = r";(__libc_|__)?read(;libc\.so\.6\+0x\w+){0,3}"  # From glibc 2.41, it makes calls.
    expected = re.compile(re.escape(";".join(java)) + libjava + libc + kernel)
    assert_only_way(stacks, "Chains.systemCall", "vfs_read_[k]", expected.search)


def test_java_called_from_the_vm(stacks):
    caller = re.escape(";".join([*MAIN, "Chains.classInitialiser"]))
    vm = r"(;\w+::\w+)*;InstanceKlass::initialize_impl(;\w+::\w+)*;"
    callee = re.escape(";".join([*NATIVE_TO_JAVA, "Chains$Initialised.<clinit>", "Work.spin"]))
    expected = re.compile(caller + vm + callee)
    assert_only_way(stacks, "Chains$Initialised.<clinit>", "Work.spin", expected.search)


def test_stacks_begin_at_the_threads_first_frame(stacks):
    in_main = stacks.through("Chains.main")
    # libc's two functions have names only where its debug file is installed.
    libc = r"(;libc\.so\.6\+0x[0-9a-f]+){2}|;_*clone3?;start_thread"
    root = re.compile(rf"java({libc})(;ThreadJavaMain)?;JavaMain;")
    assert_share(in_main.where(lambda stack: root.match(";".join(stack))), in_main, samples=4000)


def test_the_helper_reveals_an_inlined_leaf(with_helper):
    caller = with_helper.stacks.through(*MAIN, "Chains.inlinedLeaf", "Chains.divideOften")
    assert_share(caller.through("Chains.divideOften", "Chains.divide"), caller, 0.9, samples=400)


def test_source_files_are_paths_and_a_lambdas_class_has_none(with_helper):
    files = {(frame.plain_name, frame.file) for frame in with_helper.frames}
    expected = {
        "java.io.FileInputStream.read": "java/io/FileInputStream.java",
        "Chains$Initialised.<clinit>": "Chains.java",
        "Chains.inner": "Chains.java",
        "Chains.lambda$lambda$0": "Chains.java",
        "Chains$$Lambda.applyAsLong": "",
    }
    assert {(name, file) for name, file in files if name in expected} == set(expected.items())


def test_a_native_methods_wrapper_is_no_compilers_work(with_helper):
    name = "java.io.FileInputStream.readBytes"
    tiers = {frame.mapping.file for frame in with_helper.frames if frame.name == name}
    assert tiers - {"[java interpreted]"} == {"[java compiled]"}


def test_kernel_frames_have_the_kernels_build_id_and_no_address(with_helper):
    assert {frame.address for frame in with_helper.frames if frame.name.endswith("_[k]")} == {0}
    [kernel] = {frame.mapping for frame in with_helper.frames if frame.name == "vfs_read_[k]"}
    build_id = bytes.fromhex(kernel.build_id)
    note = struct.pack("III4s", 4, len(build_id), NT_GNU_BUILD_ID, b"GNU") + build_id
    assert kernel.file == "[kernel.kallsyms]"
    assert note in Path("/sys/kernel/notes").read_bytes()


@pytest.mark.two_jdks
def test_gc_threads_have_named_libjvm_frames(node, jdk):
    jvm = jdk.start(node, "Garbage")
    collector = Collector(node, "--all", "--threads", FAST)
    jvm.release()
    jvm.wait_for_cpu(1.5)
    stacks = collector.stop().profile(jvm.id).stacks.whole()

    # A machine too small for a parallel collector gets the serial one, which runs in the VM thread.
    in_gc_thread = stacks.where(lambda stack: re.match(r"\[((Par)?GC Thread|VM Thread)", stack[1]))
    collecting = re.compile(
        r"G1\w+::|PSParallelCompact::|ParCompactionManager::|MarkSweep::|SerialFullGC::"
    )
    named = in_gc_thread.where(lambda stack: collecting.search(";".join(stack)))
    assert named.samples >= ENOUGH_SAMPLES, stacks.commonest()
