"""HotSpot's stubs have whole stacks and their own names: intrinsics, unwinding, foreign calls."""

import os
import re
from pathlib import Path

import pytest

from checks import NATIVE_TO_JAVA, assert_chain, share
from conftest import JDK_RELEASES, require_jdk
from jdk_variants import WITH_AOT_CACHE, jdk_of, on_variants
from rigs.collector import Collector
from rigs.footprint import thread_cpu_seconds
from rigs.jdk import compile_foreign
from rigs.node import Node

HZ = 4999
SAMPLES = 100_000 if os.environ.get("JPROF_EVERY_JDK") else 8_000
# Under 0.05% are truncated. Of 8,000 samples, that reaches 0.3% once in 10^11 runs.
MIN_WHOLE = 0.997

CPU_FLAGS = set(re.search(r"^flags.*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[0].split())

# A stub's name, the class whose run() leads to it, its first release, and what it needs of a CPU.
INTRINSICS = [
    ("updateBytesCRC32", "Sum", 8, "pclmulqdq"),
    ("updateBytesCRC32C", "Sum", 11, "sse4_2"),
    ("updateBytesAdler32", "Sum", 17, "avx2"),
    ("aescrypt_encryptBlock", "Crypt", 8, "aes"),
    ("cipherBlockChaining_encryptAESCrypt", "Crypt", 8, "aes"),
    ("counterMode_AESCrypt", "Crypt", 11, "aes"),
    ("ghash_processBlocks|galoisCounterMode_AESCrypt", "Crypt", 11, "aes"),
    ("cipherBlockChaining_decryptAESCrypt", "Crypt", 8, "aes"),
    ("chacha20Block", "Crypt", 21, "avx"),
    ("sha1_implCompress(MB)?", "Digest", 11, "sha_ni"),
    ("sha256_implCompress(MB)?", "Digest", 11, "avx2"),
    ("libm(Sin|Cos|Tan|Exp|Log)|d(sin|cos|tan|exp|log)", "Calculating", 11, "sse2"),
    ("md5_implCompress(MB)?", "Digest", 17, "sse2"),
    ("sha512_implCompress(MB)?", "Digest", 11, "avx2"),
    ("multiplyToLen", "Multiplying", 8, "bmi2"),
    ("libmPow|dpow", "Calculating", 11, "sse2"),
    ("implEncode|base64_encodeBlock", "Encoding", 21, "avx2"),
    (r"j\w+_arraycopy(_avx3)?", "Copying", 8, "sse2"),
]


def record(jdk, main_class, flags=()):
    """The profile, and the stacks of its main thread. The launcher's has the same name."""
    with Node() as node:
        jvm = jdk.start(node, main_class, flags)
        jvm.release()
        jvm.wait_for_cpu(0.5)
        collector = Collector(node, "--all", f"--frequency={HZ}", "--threads", "--helper=never")
        goal = thread_cpu_seconds(jvm, "java") + 1.05 * SAMPLES / HZ
        jvm.wait_until(lambda: thread_cpu_seconds(jvm, "java") >= goal, f"{SAMPLES} samples")
        profile = collector.stop().profile(jvm.id)
    stacks = profile.stacks.of_thread("main]")
    assert stacks.samples >= 0.9 * SAMPLES
    return profile, stacks


def record_foreign(jdk, *flags):
    return record(jdk, "Foreign", [*compile_foreign(jdk), "-XX:CompileCommand=quiet", *flags])


def assert_whole_and_truly_rooted(stacks, main_class):
    whole = stacks.whole()
    truncated = stacks.where(lambda stack: stack not in whole.counts)
    assert share(whole, stacks) >= MIN_WHOLE, truncated.commonest()
    rooted = whole.through(*NATIVE_TO_JAVA, f"{main_class}.main")
    false = whole.where(lambda stack: stack not in rooted.counts)
    assert false.samples == 0, false.commonest()


def holding(stacks, pattern):
    names = {name for name in stacks.frames if re.fullmatch(pattern, name)}
    return stacks.where(names.intersection)


@on_variants(usual=(8, 21, "27-aot"))
def test_each_intrinsic_is_named_below_its_caller(variant):
    """The flags only have C2 compile all within a few seconds."""
    flags = ["-XX:-TieredCompilation", "-XX:CompileThreshold=200", "-Xbatch", "-XX:+OptimizeFill"]
    _, stacks = record(jdk_of(variant), "Intrinsics", flags)
    assert_whole_and_truly_rooted(stacks, "Intrinsics")
    assert not holding(stacks, r"StubRoutines.*|.*\(stub gen\)|Stub Generator.*").frames

    for name, caller, first_release, cpu_flag in INTRINSICS:
        if variant[0] >= first_release and cpu_flag in CPU_FLAGS:
            below = holding(stacks.whole().through(f"Intrinsics${caller}.run"), name)
            assert below.samples > 0, name
    crc = holding(stacks.whole(), "updateBytesCRC32")
    assert crc.through("Intrinsics$Sum.run").samples == crc.samples, crc.commonest()


MIXED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Unwinding::inner"]


def assert_frames_take_turns(stacks):
    for stack in stacks.whole().counts:
        path = "".join(name[10] for name in stack if name.startswith("Unwinding."))
        assert re.fullmatch("m(oi){0,9}o?", path), stack


@on_variants(usual=(17, 27))
def test_an_exception_is_unwound_through_compiled_frames(variant):
    _, stacks = record(jdk_of(variant), "Unwinding")
    assert_whole_and_truly_rooted(stacks, "Unwinding")
    assert_frames_take_turns(stacks)


@pytest.mark.parametrize("flags", [["-XX:TieredStopAtLevel=1"], MIXED], ids=["c1", "mixed"])
@pytest.mark.usual_jdks(8)
def test_an_exception_is_unwound_through_frames_of_other_tiers(jdk, flags):
    _, stacks = record(jdk, "Unwinding", flags)
    assert_whole_and_truly_rooted(stacks, "Unwinding")
    assert_frames_take_turns(stacks)


@on_variants(usual=["25-aot"], among=WITH_AOT_CACHE)
def test_an_aot_cache_does_not_rename_adapters(variant):
    _, stacks = record_foreign(jdk_of(variant), "-XX:CompileCommand=exclude,Foreign::level4")
    assert_whole_and_truly_rooted(stacks, "Foreign")
    assert stacks.through("Foreign.level3Compare", "I2C/C2I adapters").samples > 0
    assert not holding(stacks, "[BCDFIJLSZ]*").frames


def assert_between(stacks, inner, *outer):
    """Each whole stack with `inner` has these frames before it, in order."""
    found = stacks.whole().through(inner)
    assert_chain(found, inner)
    for stack in found.counts:
        assert [name for name in stack[: stack.index(inner)] if name in outer] == list(outer), stack


@on_variants(usual=(21, "27-aot"), first=21)
def test_foreign_calls_have_their_java_callers(variant):
    profile, stacks = record_foreign(jdk_of(variant))
    assert_whole_and_truly_rooted(stacks, "Foreign")
    assert_between(
        stacks, "upcall_stub", "Foreign.level1", "Foreign.level2Sort", "nep_invoker_blob"
    )
    assert_between(stacks, "Foreign.level3Compare", "Foreign.level2Sort", "upcall_stub")
    assert_between(stacks, "nep_invoker_blob", "Foreign.main", "Foreign.level1")
    upcalls = stacks.whole().through("upcall_stub")
    assert holding(upcalls, ".*qsort.*").samples == upcalls.samples
    assert profile.summary["hottest_method"]["name"] == "Foreign.level2Measure"


def test_an_upcall_leads_past_code_that_cannot_be_walked():
    _, stacks = record_foreign(require_jdk(JDK_RELEASES[-1]), "-Dsorter=/app/libopaque.so")
    in_java = stacks.through("Foreign.level3Compare")
    joined = in_java.whole().through(
        "nep_invoker_blob", "[native frames]", "call_opaquely", "upcall_stub"
    )
    assert share(joined, in_java) >= 0.95, in_java.commonest()
    assert_between(stacks, "Foreign.level3Compare", "Foreign.main", "Foreign.level2Sort")
