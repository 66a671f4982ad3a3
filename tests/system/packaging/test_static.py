"""`make static`: one file that needs nothing of the host, and loads nothing of it."""

import re
import shutil
from pathlib import Path

import pytest

from rigs.packages import STATIC, Root, assert_profiles_a_jvm
from rigs.report import Report
from rigs.waiting import wait_until

# As a host's getent answers for a user whom only LDAP knows.
DIRECTORY = """#!/bin/sh
case "$*" in
    "passwd ada" | "passwd 1234") echo 'ada:*:1234:5678::/net/ada:/bin/sh' ;;
    "initgroups ada") echo 'ada                   99 5678 98' ;;
    *) exit 2 ;;
esac
"""
# musl's has no initgroups.
MUSL_GETENT = '#!/bin/sh\n[ "$1" = passwd ] && grep "^$2:" /etc/passwd\n'


@pytest.fixture
def empty(node):
    (node.folder / "root").mkdir()
    shutil.copy(STATIC, node.folder / "root/jprof-bpf")
    return Root(node, node.folder / "root")


def output_in(root, arguments):
    result = root.run("/jprof-bpf", *arguments.split())
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_it_records_renders_and_compares_in_an_empty_root(node, empty, debian_jdk):
    record = empty.command("/jprof-bpf", "--output=/report")
    assert_profiles_a_jvm(node, debian_jdk, record, empty.folder / "report")
    [recorded] = Report(empty.folder / "report").profiles

    output_in(empty, f"render /report/{recorded.summary['files']['pprof']} -o /again")
    [rendered] = Report(empty.folder / "again").profiles
    assert rendered.stacks == recorded.stacks
    output_in(empty, "diff /report /again -o /diff.html")
    assert (empty.folder / "diff.html").stat().st_size


def test_it_stores_and_queries_in_an_empty_root(node, empty):
    """It has no locale there, and still takes ? for a whole character."""
    work = "mkdir /sys/fs/cgroup/café; echo 0 > /sys/fs/cgroup/café/cgroup.procs; exec xz"
    with open("/dev/urandom") as noise, open("/dev/null", "w") as nowhere:
        node.start("sh", "-c", work, stdin=noise, stdout=nowhere)
    wait_until(lambda: (node.cgroup / "café").exists(), "the cgroup")
    agent = "/jprof-bpf agent --store=/store --window=0.5s --frequency=99 --cgroup=/café"
    process = node.start(*empty.command(*agent.split()))

    def query():
        shutil.rmtree(empty.folder / "report", ignore_errors=True)
        assert process.poll() is None
        return empty.run(*"/jprof-bpf query --store=/store --since=1h -o /report".split())

    wait_until(lambda: any((empty.folder / "store").glob("[0-9]*.pb.gz")), "a window")
    wait_until(lambda: query().returncode == 0, "samples in the store")
    [profile] = Report(empty.folder / "report").profiles
    assert profile.summary["name"] == "/café"
    for glob, status in {"/caf?": 1, "/caf??": 0}.items():
        excluding = empty.run(*f"/jprof-bpf query --store=/store --exclude={glob} -o /b".split())
        assert excluding.returncode == status, excluding.stderr


def test_it_lists_and_diagnoses_in_an_empty_root(node, empty, debian_jdk):
    jvm = debian_jdk.start(node, "Split")
    assert jvm.id in output_in(empty, "list --json")
    assert "the kernel accepts the sampler" in output_in(empty, "doctor")


@pytest.mark.parametrize("option", ["--push=http://127.0.0.1:4040", "--listen=127.0.0.1:9464"])
def test_it_says_which_builds_push_and_listen(node, option):
    result = node.run(STATIC, "agent", "--store=store", option)
    assert result.returncode == 1
    assert result.stderr.startswith(f"jprof-bpf: {option.split('=')[0]} needs ")
    assert "use the Debian package, the image, or a build from source" in result.stderr
    assert not (node.folder / "store").exists()


@pytest.mark.parametrize(
    ("getent", "uid", "expected"),
    [
        (None, 1234, "ada /home/ada 5678 77"),
        (None, 4321, "4321 / 5678"),
        ("", 1234, "ada /home/ada 5678 77"),
        (MUSL_GETENT, 1234, "ada /home/ada 5678 77"),
        (DIRECTORY, 1234, "ada /net/ada 5678 98 99"),
    ],
    ids=["glibc", "no account", "no getent", "musl", "directory"],
)
def test_a_command_runs_as_who_called_sudo_with_no_library_loaded(node, getent, uid, expected):
    files = {
        "/etc/passwd": "alias:x:1234:1::/:/bin/sh\nada:x:1234:5678::/home/ada:/bin/sh\n",
        "/etc/group": "crew:x:77:bob,ada\nothers:x:78:adam\n",
        "/etc/nsswitch.conf": "passwd: compat\ngroup: compat\n",  # A module that glibc would load.
    }
    for path, text in (files | ({} if getent is None else {"/usr/bin/getent": getent})).items():
        file = node.folder / Path(path).name
        file.write_text(text)
        file.chmod(0o755 if text else 0o644)
        node.run("mount", "--bind", file, path).check_returncode()
    trace = ["strace", "--follow-forks", "--detach-on=execve", "--trace=openat", "--output=trace"]
    show = ["/bin/sh", "-c", "echo $USER $HOME $(id -G)"]
    sudo = {"SUDO_UID": str(uid), "SUDO_GID": "5678", "SUDO_USER": "ada", "PATH": "/usr/bin"}

    result = node.run(*trace, STATIC, "--output=report", "--", *show, env=sudo)
    assert (result.returncode, result.stdout) == (0, f"{expected}\n"), result.stderr
    opened = (node.folder / "trace").read_text()
    assert "/sys/kernel/btf/vmlinux" in opened
    assert not re.findall(r".*(?:ld\.so\.cache|libnss_).*", opened)


def test_its_notices_cover_what_is_linked_in():
    notices = STATIC.with_suffix(".copyright").read_text()
    headings = " ".join(re.findall("^=+ (.*) =+$", notices, re.M))
    for name in "libc6 libbpf libdw libelf libglib2.0 libiberty libjansson libpcre2 zlib1g".split():
        assert f" {name}-dev " in headings
    assert notices.startswith("MIT License")
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices
