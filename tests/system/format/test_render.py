"""`render` and `diff`, on real recordings and on files from elsewhere."""

import gzip
import json
import os
import shutil
import signal
import subprocess

import pytest

from checks import FAST, HZ
from rigs.collector import Collector
from rigs.node import Node
from rigs.paths import CACHE, JPROF_BPF, WORKLOADS
from rigs.report import Report, Stacks

ASYNC_PROFILER = CACHE / "async-profiler/linux-x64/libasyncProfiler.so"
LOCK_FRAME = "[lock java.util.concurrent.locks.ReentrantLock$NonfairSync]"
NOBODY = 65534
MARKUP = "</script><script>alert(1)</script>"
ESCAPES = "\x1b[2J\x1b]0:title\x07"


def run(*arguments, status=0, wrapper=(), **options):
    done = subprocess.run(
        [*wrapper, JPROF_BPF, *arguments],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def render(output, *arguments, **options):
    run("render", *arguments, "-o", output, **options)
    return Report(output)


def data_files(folder):
    return {
        each.name: each.read_bytes() for each in [*folder.glob("*.folded"), folder / "summary.json"]
    }


@pytest.fixture(scope="module")
def node():
    with Node() as node:
        yield node


@pytest.fixture(scope="module")
def recordings(node, debian_jdk):
    """Two of the same two containers: with threads and lines, and without."""
    jvms = [debian_jdk.start(node, name) for name in ("Split", "Neighbour")]
    reports = []
    for options in (["--threads", "--lines"], []):
        collector = Collector(node, *(f"--container={jvm.id}" for jvm in jvms), FAST, *options)
        for jvm in [] if reports else jvms:
            jvm.release()
        for jvm in jvms:
            jvm.wait_for_cpu(0.3)
        reports.append(collector.stop())
    for jvm in jvms:
        jvm.kill()
    return reports


@pytest.fixture
def files(tmp_path):
    (tmp_path / "before").write_text("main;keep 5\nmain;gone 5\n")
    (tmp_path / "after").write_text("main;keep 50\nmain;fresh 50\n")
    return tmp_path


def test_pprof_files_give_the_report_of_their_recording(recordings, tmp_path):
    detailed, plain = (each.folder for each in recordings)
    cases = [
        (detailed, [*detailed.glob("*.pb.gz"), "--threads", "--lines"]),
        (plain, list(plain.glob("*.pb.gz"))),
        (plain, [plain]),
        (plain, list(plain.iterdir())),
        (plain, [*plain.glob("*.folded"), *plain.glob("*.pb.gz")]),
    ]
    for number, (original, arguments) in enumerate(cases):
        again = render(tmp_path / str(number), *arguments)
        assert data_files(again.folder) == data_files(original), arguments


def test_a_folded_file_comes_back_byte_for_byte(recordings, tmp_path):
    for number, report in enumerate(recordings):
        for profile in report.profiles:
            name = profile.summary["files"]["folded"]
            again = render(tmp_path / f"{number}-{name}", report.folder / name)
            assert (again.folder / name).read_bytes() == (report.folder / name).read_bytes()
            for key in ("samples", "truncated_samples", "java_frames", "hottest_method"):
                assert again.profiles[0].summary[key] == profile.summary[key], key
            assert again.profiles[0].summary["cores_used"] is None


def test_recordings_of_one_container_add_up(recordings, tmp_path):
    merged = render(tmp_path / "merged", *(each.folder for each in recordings))
    seconds = sum(each.summary["duration_seconds"] for each in recordings)
    assert merged.container_ids == recordings[0].container_ids
    for container in merged.container_ids:
        samples = sum(each.profile(container).stacks.samples for each in recordings)
        profile = merged.profile(container)
        assert profile.stacks.samples == samples
        assert profile.summary["cores_used"] == pytest.approx(samples / HZ / seconds, rel=1e-4)


def test_ours_lines_up_with_async_profilers(node, debian_jdk, recordings, tmp_path):
    if not ASYNC_PROFILER.exists():
        pytest.skip("no async-profiler: `make test` needs mvn for it")
    agent = "-agentpath:/other.so=start,event=itimer,collapsed,threads,ann,file=/profile.txt"
    jvm = debian_jdk.start(node, "Split", [agent], mounts={"/other.so": ASYNC_PROFILER})
    jvm.release()
    jvm.wait_for_cpu(0.5)
    os.kill(int(jvm.proc.name), signal.SIGTERM)
    jvm.wait()
    theirs = jvm.root / "profile.txt"

    [profile] = render(tmp_path / "theirs", theirs).profiles
    assert profile.stacks.through("Split.main", "Split.threeQuarters", "Work.spin").samples > 0
    assert profile.stacks.samples == Stacks.parse(theirs.read_text()).samples
    # Had the two named the same code differently, it would vanish and appear.
    compared = json.loads(run("diff", recordings[0].folder, theirs, "--json").stdout)
    [spin] = [each for each in compared["changes"] if each["name"] == "Work.spin"]
    assert min(spin["before"], spin["after"]) > 0, compared


@pytest.fixture(scope="module")
def collapsed(debian_jdk, tmp_path_factory):
    """A folder of async-profiler's files, each named after its options."""
    if not ASYNC_PROFILER.exists():
        pytest.skip("no async-profiler: `make test` needs mvn for it")
    folder = tmp_path_factory.mktemp("collapsed")
    java = [debian_jdk.home / "bin/java", "-cp", WORKLOADS / "classes"]
    agents = [
        f"-agentpath:{ASYNC_PROFILER}=start,event={event},{counter},collapsed,file={event}-{counter}"
        for event in ("alloc", "lock", "wall")
        for counter in ("samples", "total")
    ]
    jvms = [subprocess.Popen([*java, agent, "Crowd"], cwd=folder) for agent in agents]
    assert [jvm.wait(timeout=120) for jvm in jvms] == [0] * len(jvms)
    return folder


@pytest.mark.parametrize(
    ("name", "options", "unit", "frame"),
    [
        ("alloc-samples", [], "samples", "byte[]"),
        ("alloc-total", [], "bytes", "byte[]"),
        ("lock-samples", [], "samples", LOCK_FRAME),
        ("lock-total", [], "microseconds", LOCK_FRAME),
        ("wall-samples", ["--event=wall"], "samples", "Crowd.main"),
        ("wall-total", ["--event=wall"], "microseconds", "Crowd.main"),
    ],
)
def test_async_profilers_other_events_keep_their_totals(
    collapsed, tmp_path, name, options, unit, frame
):
    event = name.partition("-")[0]
    total = Stacks.parse((collapsed / name).read_text()).samples
    total = (total + 500) // 1000 if unit == "microseconds" else total
    report = render(tmp_path / "first", collapsed / name, *options)
    files = report.profiles[0].summary["events"][event]["files"]
    again = [render(tmp_path / kind, report.folder / files[kind]) for kind in ("folded", "pprof")]
    for [profile] in (each.profiles for each in [report, *again]):
        assert list(profile.events) == [event]
        summary = profile.summary["events"][event]
        assert (summary["unit"], summary["total"]) == (unit, total)
        assert profile.events[event].through(frame).samples > 0


def test_gzip_arrives_through_a_pipe(tmp_path):
    packed = gzip.compress(b"a;b 1\r\n") + gzip.compress(b"a;b 2")
    arguments = [JPROF_BPF, "render", "-", "-o", tmp_path / "out"]
    subprocess.run(arguments, input=packed, check=True, timeout=60)
    assert (tmp_path / "out/stdin.folded").read_text() == "a;b 3\n"


def test_a_bad_file_is_named_and_leaves_nothing(files):
    (files / "bad").write_text("a;b 1\n\na;b\n")
    for command in ("render", "diff"):
        done = run(command, "before", "bad", "-o", "out", cwd=files, status=1)
        assert done.stderr.startswith("jprof-bpf: bad:3: the line does not end in")
        assert sorted(os.listdir(files)) == ["after", "bad", "before"]
    assert "see jprof-bpf diff --help" in run("diff", "before", status=2).stderr


def test_a_failed_write_leaves_nothing(files):
    """The limit lets a page through, but not the folded file that follows it."""
    (files / "large").write_text("".join(f"{'a' * 10_000};{n} 1\n" for n in range(200)))
    for command, limit, name in [
        ("render", 10**6, "out/large_after.folded"),
        ("diff", 1000, "out"),
    ]:
        limited = ["env", "--ignore-signal=XFSZ", "prlimit", f"--fsize={limit}"]
        done = run(command, "large", "after", "-o", "out", status=1, cwd=files, wrapper=limited)
        assert f"cannot write {name}: " in done.stderr
        assert sorted(os.listdir(files)) == ["after", "before", "large"]


def test_names_stay_text(files):
    name = f"..{ESCAPES}<script>.."
    (files / name).write_text(f"../../up;[{MARKUP}];{MARKUP};{ESCAPES}{MARKUP} 9\n")
    (files / f"{name}bad").write_text(f"a {ESCAPES}\n")
    runs = [
        run("render", name, name, "-o", "out", cwd=files),
        run("diff", "before", name, "-o", f"out/{ESCAPES}.html", cwd=files),
        run("summary", name, cwd=files),
        run("summary", name, "--json", f"--app={ESCAPES}", cwd=files),
        run("render", f"{name}bad", "-o", "none", cwd=files, status=1),
    ]
    for done in runs:
        assert not set("\x1b\x07") & set(done.stdout + done.stderr)
    assert all(MARKUP in done.stdout for done in runs[:3])
    assert len(os.listdir(files)) == 5
    pages = list(files.glob("out/*.html"))
    assert len(pages) == 3
    for page in pages:
        assert "<script>" not in page.read_text()


def test_diff_prints_changes_of_shares(files):
    rows = run("diff", "before", "after", "-o", "d.html", cwd=files).stdout.splitlines()
    assert [row.split() for row in rows[3:5]] == [
        ["+50.00", "-", "50.00%", "fresh"],
        ["-50.00", "50.00%", "-", "gone", "may", "be", "chance"],  # It had only 5 samples.
    ]
    assert rows[-1] == "Open d.html"


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ([], "the gate sees only shares"),
        (["--event=alloc", "--unit=bytes"], "does not tell how many samples"),
        (["--compare=shares"], None),
    ],
)
def test_the_gate_says_what_it_cannot_see(tmp_path, options, warning):
    (tmp_path / "run").write_text("main;a 90000\nmain;b 10000\n")
    done = run("diff", "run", "run", "--json", "--fail-above=10", *options, cwd=tmp_path)
    assert warning in done.stderr if warning else done.stderr == ""


def test_diff_replaces_only_its_own_page(files):
    render(files / "report", files / "before")
    run("diff", "before", "after", "-o", "page", cwd=files)
    (files / "link").symlink_to("page")
    (files / "dangling").symlink_to("nowhere")

    def contents():
        return {each: each.is_file() and each.read_bytes() for each in files.rglob("*")}

    original = contents()
    for output in ("before", "report", "report/before.html", "link", "dangling", "new/"):
        run("diff", "before", "after", "-o", output, cwd=files, status=1)
        assert contents() == original, output
    run("diff", "after", "before", "-o", "page", cwd=files)
    assert (files / "page").read_bytes() != original[files / "page"]


def test_the_output_belongs_to_whoever_called_sudo(files):
    environment = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    for command, mode in {"render": 0o700, "diff": 0o600}.items():
        run(command, "before", "after", "-o", command, cwd=files, env=environment)
        status = (files / command).stat()
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (NOBODY, NOBODY, mode)


def test_neither_needs_root(files):
    os.chown(files, NOBODY, NOBODY)
    shutil.copy(JPROF_BPF, files)
    for command in ("render", "diff"):
        options = {"cwd": files, "executable": "./jprof-bpf", "user": NOBODY, "group": NOBODY}
        run(command, "before", "after", "-o", command, **options)
        assert (files / command).stat().st_uid == NOBODY
