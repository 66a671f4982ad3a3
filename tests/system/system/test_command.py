"""`jprof-bpf -- COMMAND`: the command is profiled, and cannot tell."""

import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from checks import FAST, FASTER, assert_share
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.report import Report
from rigs.terminal import CTRL_BACKSLASH, CTRL_C, CTRL_D, CTRL_Z, Terminal
from rigs.waiting import TIMEOUT_SECONDS, wait_until

RECORD = [JPROF_BPF, FAST, "--output=report"]
PYTHON = ["/usr/bin/python3", "-ISuc"]
BURN = "import time\nwhile time.process_time() < 0.1: pass\n"
IDLE = "print('ready'); time.sleep(1e6)"

# Names each signal that it gets, and repeats each line of its input. A hang-up ends it.
ECHO = """
import os, select, signal, sys
def note(number, _):
    os.write(1, f"got {signal.Signals(number).name}\\n".encode())
for name in "INT QUIT TERM USR1 USR2 WINCH".split():
    signal.signal(signal.Signals["SIG" + name], note)
print("ready")
while True:  # Python would overlook a signal that comes just before an endless wait.
    if select.select([0], [], [], 0.05)[0]:
        print("read", os.read(0, 99).decode().strip() or sys.exit(7))
"""
ECHO_COMMAND = [*PYTHON, BURN + ECHO]


def children_of(pid):
    """Oldest first. Those of jprof-bpf are the command, the collector and the witness."""
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def has_report(node):
    return Report(node.folder / "report").summary["samples"] > 0


def test_a_jvm_is_profiled_from_its_start_and_nothing_else_is(node, debian_jdk):
    Container(node, "spinner")
    (node.folder / "Hello.java").write_text("class Hello {}")
    # A script has its JDK read beforehand. Otherwise javac could end before that is done.
    # Without a session of its own, javac would have the test's priority, and starve the workers.
    script = node.folder / "build"
    script.write_text(
        '#!/bin/sh\necho out; setsid --wait "$JAVA_HOME/bin/javac" Hello.java; exit 3\n'
    )
    script.chmod(0o755)
    result = node.run("env", f"JAVA_HOME={debian_jdk.home}", *RECORD, FASTER, "--", script)

    assert (result.returncode, result.stdout) == (3, "out\n")
    assert (node.folder / "Hello.class").exists()
    assert "CORES" in result.stderr
    [profile] = Report(node.folder / "report").profiles
    stacks = profile.stacks
    assert "keep_busy" not in stacks.frames
    assert stacks.whole().through("JNI_CreateJavaVM").samples > 0
    assert stacks.whole().through("com.sun.tools.javac.Main.main").samples > 0
    # A process that is leaving or changing its program has no user stack left to walk.
    living = stacks.where(lambda stack: not {"do_exit_[k]", "bprm_execve_[k]"} & set(stack))
    assert_share(living.whole(), living, 0.99, samples=300)


def test_the_command_inherits_all_that_it_would_without_us(node):
    unusual = """
import os, resource, signal, sys
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
resource.setrlimit(resource.RLIMIT_NOFILE, (100, 4000))
os.umask(0o27)
os.dup2(1, 9)
os.close(0)
os.execv(sys.argv[1], sys.argv[1:])
"""
    show = """
import os
status = open("/proc/self/status").readlines()
print([line for line in status if line.startswith(("SigBlk", "SigIgn", "Umask", "Cap"))])
print(open("/proc/self/limits").read(), os.listdir("/proc/self/fd"), os.environ, os.getcwd())
print(os.getpgrp(), os.getsid(0), os.readlink("/proc/self/ns/cgroup"))
"""
    environment = {"LC_ALL": "POSIX", "ODD": "a b"}
    alone = node.run(*PYTHON, unusual, *PYTHON, show, env=environment)
    profiled = node.run(*PYTHON, unusual, *RECORD, "--", *PYTHON, show, env=environment)
    assert "'9'" in alone.stdout
    assert (profiled.returncode, profiled.stdout) == (0, alone.stdout), profiled.stderr


@pytest.mark.parametrize(
    ("uid", "name", "home", "groups"),
    [(1234, "ada", "/home/ada", [77, 5678]), (4321, "4321", "/", [])],
    ids=["account", "no account"],
)
def test_the_command_runs_as_who_called_sudo(node, uid, name, home, groups):
    accounts = {"passwd": "ada:x:1234:5678::/home/ada:/bin/sh\n", "group": "crew:x:77:ada\n"}
    for file, text in accounts.items():
        (node.folder / file).write_text(text)
        node.run("mount", "--bind", file, f"/etc/{file}").check_returncode()
    show = """
import json, os
sets = [line.split()[1] for line in open("/proc/self/status") if line.startswith("Cap")]
del sets[3]  # The bounding set only limits.
print(json.dumps([os.getresuid(), os.getresgid(), os.getgroups(), sets, dict(os.environ)]))
"""
    keeping = ["setpriv", "--groups=0,4", "--inh-caps=+kill", "--securebits=+no_setuid_fixup"]
    sudo = {"SUDO_UID": str(uid), "SUDO_GID": "5678", "HOME": "/root", "LANG": "C.UTF-8"}
    sudo |= {"SUDO_TTY": "/dev/pts/0", "MAIL": "/var/mail/root"}
    result = node.run(*keeping, *RECORD, "--", *PYTHON, BURN + show, env=sudo)

    environment = {"HOME": home, "USER": name, "LOGNAME": name, "LANG": "C.UTF-8"}
    assert json.loads(result.stdout) == [[uid] * 3, [5678] * 3, groups, ["0" * 16] * 4, environment]
    assert (node.folder / "report/summary.json").stat().st_uid == uid


@pytest.mark.parametrize(
    ("program", "status", "message"),
    [
        ("absent\x1b", 127, r'find "absent\?" in PATH \(/run/closed:/bin\): sudo .*command -v'),
        ("/etc/passwd", 126, r"as user 1234: Permission denied"),
        ("/run/script", 127, r"interpreter is missing"),
    ],
)
def test_a_program_that_cannot_be_run(node, program, status, message):
    scene = "mkdir -m 700 /run/closed; echo '#!/absent' > /run/script; chmod 755 /run/script"
    node.run("sh", "-c", scene).check_returncode()
    sudo = {"SUDO_UID": "1234", "SUDO_GID": "1234", "PATH": "/run/closed:/bin"}
    result = node.run(*RECORD, "--", program, env=sudo)
    assert result.returncode == status
    assert re.search(message, result.stderr.splitlines()[-1])
    assert not (node.folder / "report").exists()


@pytest.mark.parametrize(
    ("option", "environment", "cause"),
    [
        ("--output=/etc", {}, "not empty"),
        ("--cgroup=/absent", {}, "/absent"),
        ("--lines", {"SUDO_UID": "ada", "SUDO_GID": "1"}, "SUDO_UID"),
        ("--lines", {"SUDO_UID": "1234"}, "SUDO_GID"),
    ],
)
def test_the_command_is_not_run_if_anything_fails_before(node, option, environment, cause):
    node.run("mount", "--bind", "-o", "ro", "/etc", "/etc").check_returncode()
    result = node.run(JPROF_BPF, FAST, option, "--", "/bin/echo", "ran", env=environment)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert cause in line


def test_without_samples_the_status_is_the_commands_and_its_orphans_live(node):
    script = "sleep 1000 > /dev/null 2>&1 & echo $!"
    result = node.run(*RECORD, "--container=absent", "--", "sh", "-c", script)
    assert result.returncode == 0
    assert "no samples, as the command matched none" in result.stderr
    assert node.run("cat", f"/proc/{result.stdout.strip()}/stat").stdout.split()[2] in "RSD"


@pytest.mark.parametrize(("own", "status"), [(0, 1), (5, 5)])
def test_a_report_that_cannot_be_written(node, own, status):
    result = node.run(
        *RECORD, "--", *PYTHON, f"{BURN}import os; os.mkdir('report/index.html'); os._exit({own})"
    )
    assert result.returncode == status
    assert "cannot create report/" in result.stderr


@pytest.mark.parametrize(
    ("clean", "place"), [("rmdir target/*", "target/report"), ("rm -r target", "report")]
)
def test_a_command_that_removes_the_output_folder_loses_no_recording(node, clean, place):
    (node.folder / "target").mkdir()
    script = f"{BURN}import os; os.system({clean!r})"
    result = node.run(JPROF_BPF, FAST, "--output=target/report", "--", *PYTHON, script)
    assert result.returncode == 0, result.stderr
    assert f"Open {place}/" in result.stderr
    assert Report(node.folder / place).summary["samples"] > 0


def test_death_by_a_signal_is_passed_on_without_a_core(node):
    crash = "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()"
    process = node.start("prlimit", "--core=unlimited", *RECORD, "--", *PYTHON, BURN + crash)
    end = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert (end.si_code, end.si_status) == (os.CLD_KILLED, signal.SIGABRT)
    assert has_report(node)


def test_the_command_alone_holds_its_pipes(node):
    script = "import os; os.close(1); os.read(0, 1)"
    process = node.start(
        *RECORD, "--", *PYTHON, script, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    os.set_blocking(process.stdout.fileno(), False)
    wait_until(lambda: process.stdout.read() == b"", "the end of its output")
    assert process.poll() is None


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal


def start_echo(node, terminal, *options):
    process = terminal.start(node, *RECORD, *options, "--", *ECHO_COMMAND)
    terminal.wait_for("ready")
    return process


def test_each_signal_arrives_once_and_the_recording_goes_on(node, terminal):
    process = start_echo(node, terminal)

    def arrivals(send):
        """While jprof-bpf is stopped, a copy from it cannot merge with the signal itself."""
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T", "it to stop")
        send()
        shown = terminal.wait_for(r"got \w+\s")
        process.send_signal(signal.SIGCONT)
        process.terminate()  # Of those that are pending, it is passed on last.
        return re.findall(r"got (\w+)", shown + terminal.wait_for("got SIGTERM"))[:-1]

    assert arrivals(lambda: terminal.type(CTRL_C)) == ["SIGINT"]
    assert arrivals(lambda: terminal.type(CTRL_BACKSLASH)) == ["SIGQUIT"]
    assert arrivals(lambda: terminal.resize(30, 90)) == ["SIGWINCH"]
    for _ in range(2):
        assert arrivals(lambda: os.killpg(process.pid, signal.SIGINT)) == ["SIGINT"]
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM:
        os.kill(children_of(process.pid)[1], number)  # As pkill would.
        process.send_signal(number)
        terminal.wait_for(f"got {number.name}")

    terminal.type("hello\n")
    terminal.wait_for("read hello")
    assert list((node.folder / "report").iterdir()) == []
    terminal.type(CTRL_D)
    assert process.wait(TIMEOUT_SECONDS) == 7
    terminal.wait_for("CORES")
    assert not re.search(r"\d samples", terminal.text())


def test_ctrl_c_reaches_a_command_that_has_left_the_group(node, terminal):
    """As timeout(1) does."""
    leave = "import os, signal, time; os.setpgid(0, 0); signal.signal(2, signal.SIG_DFL); "
    process = terminal.start(node, *RECORD, "--", *PYTHON, leave + IDLE)
    terminal.wait_for("ready")
    terminal.type(CTRL_C)
    assert process.wait(TIMEOUT_SECONDS) == -signal.SIGINT


def test_ctrl_z_and_fg_in_a_shell(node, terminal):
    (node.folder / "job").write_text("exec " + shlex.join(map(str, [*RECORD, "--", *ECHO_COMMAND])))
    shell = terminal.start(node, "bash", "--norc", "+o", "history")
    terminal.type("sh job\n")
    terminal.wait_for("ready")
    [supervisor] = children_of(shell.pid)
    command, collector, *_ = children_of(supervisor)

    terminal.type(CTRL_Z)
    terminal.wait_for("Stopped")
    wait_until(lambda: state_of(command) == "T", "the command to stop")
    assert state_of(collector) != "T"
    terminal.type("fg; echo status $?\n")
    wait_until(lambda: state_of(command) != "T", "the command to go on")
    terminal.type("hello\n" + CTRL_D)
    terminal.wait_for("read hello")
    terminal.wait_for("status 7")
    assert has_report(node)


def test_a_command_that_stops_itself_gives_the_terminal_back(node, terminal):
    command = [*RECORD, "--", "sh", "-c", "kill -TSTP $$; exit 7"]
    (node.folder / "job").write_text("exec " + shlex.join(map(str, command)))
    terminal.start(node, "bash", "--norc", "+o", "history")
    terminal.type("sh job\n")
    terminal.wait_for("Stopped")
    terminal.type("fg; echo status $?\n")
    terminal.wait_for("status 7")


def test_a_signal_to_the_witness_alone_hides_no_later_one(node, terminal):
    process = start_echo(node, terminal)
    wait_until(lambda: len(children_of(process.pid)) == 3, "the witness")
    witness = children_of(process.pid)[2]
    os.kill(witness, signal.SIGTERM)
    wait_until(lambda: witness not in children_of(process.pid), "a new witness")
    wait_until(lambda: "sigtimedwait" in Path(f"/proc/{process.pid}/wchan").read_text(), "its wait")
    assert_echo_runs_on(terminal, process)


def test_a_hang_up_ends_the_command_and_the_report_is_written(node, terminal):
    process = terminal.start(node, *RECORD, "--", *PYTHON, BURN + IDLE)
    terminal.wait_for("ready")
    terminal.hang_up()
    assert process.wait(TIMEOUT_SECONDS) == -signal.SIGHUP
    assert has_report(node)


def assert_echo_runs_on(terminal, process):
    process.terminate()
    terminal.wait_for("got SIGTERM")
    terminal.type(CTRL_D)
    assert process.wait(TIMEOUT_SECONDS) == 7


def test_after_the_duration_the_command_runs_on(node, terminal):
    until_report = "import os\nwhile not os.path.exists('report/summary.json'): pass\n"
    process = terminal.start(node, *RECORD, "-d", "0.5", "--", *PYTHON, until_report + ECHO)
    terminal.wait_for("ready")
    assert_echo_runs_on(terminal, process)
    assert has_report(node)


def test_the_command_outlives_the_collector(node, terminal):
    process = start_echo(node, terminal)
    os.kill(children_of(process.pid)[1], signal.SIGKILL)
    terminal.wait_for("collector has died of SIGKILL")
    assert_echo_runs_on(terminal, process)


def test_if_jprof_bpf_is_killed_the_command_lives_and_the_report_is_written(node):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    process = node.start(*RECORD, "--", *ECHO_COMMAND, bufsize=0, **pipes)
    assert process.stdout.readline() == b"ready\n"
    process.kill()
    wait_until((node.folder / "report/summary.json").exists, "the report")
    process.stdin.write(b"hello\n")
    assert process.stdout.readline() == b"read hello\n"
