"""Equal work gives equal stacks in every run, and a name that is too long costs no other."""

import gzip
import re
import subprocess

import pytest

from checks import FASTER, assert_chain
from rigs.collector import Collector
from rigs.paths import CACHE, JPROF_BPF
from rigs.report import Report

SNAPPY = CACHE / "snappy-java"
LIBRARY = "snappy-1.1.10-libsnappyjava.so"


def record(node, jvms):
    """A report of each, with its profile."""
    for jvm in jvms:
        collector = Collector(node, f"--container={jvm.id}", FASTER, "--helper=never")
        jvm.release()
        collector.wait_for_tables(jvm)
        jvm.wait_for_cpu(0.3)
        report = collector.stop()
        jvm.kill()
        yield report, report.profile(jvm.id)


def commonest(profile, frame):
    [(stack, _)] = profile.stacks.whole().through(frame).counts.most_common(1)
    return stack


@pytest.mark.two_jdks
def test_proxies_and_accessors_lose_their_numbers(node, jdk):
    jvms = [jdk.start(node, "Proxies", [f"-Dlate={late}"]) for late in ("false", "true")]
    assert jvms[0].output() != jvms[1].output()  # The proxy's own name.
    early, late = (commonest(profile, "Proxies.work") for _, profile in record(node, jvms))

    assert early == late
    assert f"{'jdk.proxy' if jdk.release > 15 else 'com.sun.proxy'}.$Proxy.serve" in early
    has_accessor = any(frame.endswith(".GeneratedMethodAccessor.invoke") for frame in early)
    assert has_accessor == (jdk.release < 18)


def test_a_library_that_is_unpacked_anew_keeps_its_name(node, debian_jdk, tmp_path):
    if not (SNAPPY / ".complete").exists():
        pytest.skip("no snappy-java: `make test` needs mvn for it")
    jvms = [debian_jdk.start(node, "Compressor", mounts={"/opt/snappy": SNAPPY}) for _ in range(2)]
    unpacked = [next((jvm.root / "tmp").glob("snappy-*.so")).name for jvm in jvms]
    assert len({*unpacked, LIBRARY}) == 3
    runs = list(record(node, jvms))

    hottest = [commonest(profile, "Compressor.main") for _, profile in runs]
    assert hottest[0] == hottest[1]
    assert re.fullmatch(rf"{re.escape(LIBRARY)}\+0x[0-9a-f]+", hottest[0][-1])
    for (report, profile), name in zip(runs, unpacked, strict=True):
        pprof = gzip.decompress((report.folder / profile.summary["files"]["pprof"]).read_bytes())
        assert f"/tmp/{LIBRARY}".encode() in pprof
        assert name.encode() not in pprof

    # As a file that was stored with the library's name of that run.
    report, profile = runs[0]
    folded = (report.folder / profile.summary["files"]["folded"]).read_text()
    (tmp_path / "old.folded").write_text(folded.replace(LIBRARY, unpacked[0]))
    render = [JPROF_BPF, "render", tmp_path / "old.folded", "-o", tmp_path / "report"]
    subprocess.run(render, check=True, capture_output=True)
    [rendered] = Report(tmp_path / "report").profiles
    assert rendered.stacks.counts == profile.stacks.counts


@pytest.mark.parametrize("flag", ["-Xint", "-Dwarm.up=20000"], ids=["interpreted", "compiled"])
@pytest.mark.usual_jdks(27)
def test_only_a_name_that_is_too_long_is_cut(node, jdk, flag):
    [(_, profile)] = record(node, [jdk.start(node, "LongNames", ["-Xbatch", flag])])
    long_class = "C" * 1024 + "…"
    assert_chain(
        profile.stacks,
        "LongNames.main",
        "LongNames.outer",
        f"{long_class}.run",
        f"{long_class}.{'店' * 341}…",
        "LongNames.inner",
        "Work.spin",
    )
    assert "[unknown java]" not in profile.stacks.through("LongNames.main").frames
