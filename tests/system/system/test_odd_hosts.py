"""One boot, in which odd_hosts.sh does what only a guest allows. Three collectors watch:

user     a recording by a user with the capabilities of the docs, under kptr_restrict=1
agent    the agent, with --btf in place of the kernel's BTF, and without CAP_SYSLOG
command  a recording of `-- COMMAND`, begun under kptr_restrict=2
"""

import re
import secrets
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from checks import NATIVE_TO_JAVA, helper_state, share
from kernels import on_kernels
from rigs.guest import with_jdk
from rigs.guest_recording import write_guest_bundle
from rigs.jdk import DEBIAN_RELEASE
from rigs.paths import CHECKOUT, JPROF_BPF
from rigs.report import TRUNCATED, Report, Stacks

pytestmark = on_kernels("5.10")

COLLECTORS = ["user", "agent", "command"]
SOME_SAMPLES = 5  # Each program runs for some tens or more.

# Both count down from 256 and call getpid, 2^18 times, and exit.
I386_CODE = bytes.fromhex("be00000400 b900010000 e2fe b814000000 cd80 4e 75ef 31db b801000000 cd80")
A32_WORDS = (0xE3A04701, 0xE3A01C01, 0xE2511001, 0x1AFFFFFD, 0xE3A07014, 0xEF000000)
A32_WORDS += (0xE2544001, 0x1AFFFFF8, 0xE3A00000, 0xE3A07001, 0xEF000000)


def write_32_bit_program(path, is_arm):
    """An ELF file of one segment, so that no 32-bit compiler or library is needed."""
    machine, flags = (40, 0x5000000) if is_arm else (3, 0)
    code = struct.pack(f"<{len(A32_WORDS)}I", *A32_WORDS) if is_arm else I386_CODE
    base, header_size, segment_size = 0x100000, 52, 32
    code_at = header_size + segment_size
    size = code_at + len(code)
    header = struct.pack("<16s2H3I", b"\x7fELF\1\1\1", 2, machine, 1, base + code_at, header_size)
    header += struct.pack("<2I6H", 0, flags, header_size, segment_size, 1, 0, 0, 0)
    path.write_bytes(header + struct.pack("<8I", 1, 0, base, base, size, size, 5, 0x10000) + code)
    path.chmod(0o755)


def documented_capabilities(guest):
    """In the words of setpriv."""
    section = (CHECKOUT / "docs/doctor.md").read_text().partition("## Capabilities")[2]
    names = re.search(r"^    (\w.*)", section, re.M)[1].split()
    if "5.10" in guest.files.name:
        names += re.findall(r"Linux 5.10 also needs `(\w+)`", section)
    return ",".join(f"+{name.lower()}" for name in names)


@pytest.fixture(scope="module")
def boot(guest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    container_id = secrets.token_hex(32)
    cgroup = f"/docker/{container_id}"
    _, jdk = with_jdk(guest, DEBIAN_RELEASE)
    write_guest_bundle(guest, folder / "bundle", jdk.command("Split"), cgroup, jdk.mounts)
    write_32_bit_program(folder / "program_32", guest.is_arm64)
    shutil.copy(Path(__file__).with_name("odd_hosts.sh"), folder)

    capabilities = documented_capabilities(guest)
    settings = f"BUILD={guest.build} CAPABILITIES={capabilities} JVM_CGROUP={cgroup}"
    result = guest.run(f"{settings} bash odd_hosts.sh main", folder)
    assert result.returncode == 0, result.stdout
    query = [JPROF_BPF, "query", "--store=store", "--output=agent"]
    subprocess.run(query, cwd=folder, check=True, capture_output=True)
    reports = {name: Report(folder / name) for name in COLLECTORS}
    return SimpleNamespace(folder=folder, container_id=container_id, reports=reports)


def log_of(boot, name):
    return (boot.folder / f"{name}.log").read_text()


def warnings_of(boot, collector):
    """Without those that say something was slow or is still idle, as anything may be here."""
    warnings = re.findall("^warning: (.*)", log_of(boot, collector), re.M)
    return [
        each for each in warnings if not re.search("no running process|its share|in time", each)
    ]


def all_stacks(boot, collector):
    return Stacks(sum((each.stacks.counts for each in boot.reports[collector].profiles), Counter()))


def stacks_of(boot, collector, process):
    return all_stacks(boot, collector).where(lambda stack: stack[0] == process)


def truncated_by(boot, collector, cause):
    profiles = boot.reports[collector].profiles
    return sum(each.summary["truncated_by_cause"].get(cause, 0) for each in profiles)


def kernel_frames_of(boot, collector):
    return {frame for frame in all_stacks(boot, collector).frames if frame.endswith("_[k]")}


def assert_twin_is_whole(boot, collector, twin):
    stacks = stacks_of(boot, collector, twin)
    whole = stacks.whole().through("main", f"work_of_{twin}")
    assert whole.samples >= SOME_SAMPLES, stacks.commonest()


@pytest.mark.parametrize(("scene", "cause"), [("too_old", "is too old"), ("no_btf", "--btf FILE")])
def test_an_unfit_kernel_is_refused_in_one_line(boot, scene, cause):
    [refusal, status] = log_of(boot, scene).splitlines()
    assert cause in refusal
    assert status == "status 1"


def test_a_user_with_the_documented_capabilities_gets_the_helper_and_whole_stacks(boot):
    profile = boot.reports["user"].profile(boot.container_id)
    assert helper_state(profile) == "loaded"
    spinning = profile.stacks.through("Work.spin")
    from_main = spinning.whole().through("JavaMain").through(*NATIVE_TO_JAVA, "Split.main")
    assert share(from_main, spinning) >= 0.97, spinning.commonest()
    assert share(from_main.through("Split.threeQuarters", "Work.spin"), from_main) > 0.5
    assert log_of(boot, "jvm") == "ready\n"
    assert warnings_of(boot, "user") == []


def test_kernel_frames_have_names_under_kptr_restrict_1_and_perf_event_paranoid_3(boot):
    assert {"vfs_read_[k]", "read_zero_[k]"} <= kernel_frames_of(boot, "user")


@pytest.mark.parametrize(
    ("collector", "fix", "needless_fix"),
    [("command", "kptr_restrict=1", "CAP_SYSLOG"), ("agent", "CAP_SYSLOG", "kptr_restrict")],
)
def test_hidden_kernel_addresses_give_one_warning_with_the_fix(boot, collector, fix, needless_fix):
    assert kernel_frames_of(boot, collector) == {"[unknown]_[k]"}
    [warning] = warnings_of(boot, collector)
    assert warning.startswith("kernel frames have no names")
    assert fix in warning
    assert needless_fix not in warning


def test_a_commands_children_are_followed_without_tracefs(boot):
    assert not re.search("tracefs|debugfs", (boot.folder / "mounts").read_text())
    processes = {stack[0] for stack in all_stacks(boot, "command").counts}
    assert processes >= {"dd", "program_32", "twin_a"}
    assert "java" not in processes


def test_32_bit_code_is_counted_and_marked_truncated(boot):
    """A collector that lags may give its share as the cause."""
    for collector in COLLECTORS:
        stacks = stacks_of(boot, collector, "program_32")
        assert stacks.samples >= SOME_SAMPLES
        assert stacks.whole().samples == 0, stacks.commonest()
    assert sum(truncated_by(boot, each, "32-bit code") for each in COLLECTORS) >= SOME_SAMPLES


@pytest.mark.parametrize("collector", COLLECTORS)
def test_a_cpu_that_was_offline_at_the_start_is_sampled(boot, collector):
    assert_twin_is_whole(boot, collector, "twin_a")


def test_a_cpu_that_left_and_returned_between_two_looks_is_sampled(boot):
    """While the agent was stopped, the twin ran on the other CPU, and those samples are cut."""
    assert_twin_is_whole(boot, "agent", "twin_b")
    assert stacks_of(boot, "agent", "twin_b").through(TRUNCATED).samples >= SOME_SAMPLES
    assert truncated_by(boot, "agent", "CPU going online or offline") >= SOME_SAMPLES


@pytest.mark.parametrize("collector", COLLECTORS)
def test_no_exec_on_a_returned_cpu_leaves_the_old_programs_names(boot, collector):
    assert_twin_is_whole(boot, collector, "twin_c")
    for twin in ("twin_a", "twin_b", "twin_c"):
        frames = stacks_of(boot, collector, twin).frames
        assert {each for each in frames if each.startswith("work_of_")} == {f"work_of_{twin}"}
