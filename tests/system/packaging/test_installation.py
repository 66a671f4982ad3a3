"""`make install`, and that the man page and both completions keep up with --help."""

import os
import re
import shlex
import subprocess

import pytest

from rigs.node import Node
from rigs.paths import BUILD, CHECKOUT, JPROF_BPF
from rigs.terminal import Terminal

# Ctrl-T shows the line as the shell has it, and clears it.
BASH_SETUP = r"""
bind 'set show-all-if-ambiguous on'; bind 'set page-completions off'; bind 'set bell-style none'
bind -x '"\C-t": printf "<%s>\n" "$READLINE_LINE"; READLINE_LINE='
"""
ZSH_SETUP = r"""
fpath=($SHARE/zsh/site-functions $fpath); autoload -U compinit; compinit -u -D
unsetopt list_ambiguous beep; bindkey -e
show() { zle -Rc; zle -I; print -r "<$BUFFER>"; BUFFER= }; zle -N show; bindkey '^T' show
"""
SHELLS = {
    "bash": ("bash --norc", BASH_SETUP + ". $SHARE/bash-completion/completions/jprof-bpf"),
    "bash-completion": ("bash --norc", BASH_SETUP + ". /usr/share/bash-completion/bash_completion"),
    "zsh": ("zsh -f", ZSH_SETUP),
}


@pytest.fixture(scope="module")
def node():
    with Node() as node:
        (node.folder / "some folder").mkdir()
        (node.folder / "some-file").touch()
        yield node


def make(target, root):
    settings = [f"BUILD={BUILD}", f"DESTDIR={root}", "PREFIX=/opt/x"]
    subprocess.run(["make", "-sC", CHECKOUT, "--old-file=all", target, *settings], check=True)
    return root / "opt/x"


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    return make("install", tmp_path_factory.mktemp("root")) / "share"


@pytest.fixture(scope="module")
def helps(node):
    """By command, with "" for recording."""
    main = node.run(JPROF_BPF, "--help").stdout
    others = re.findall(r"^  (\w+) ", main.split("Other commands")[1].split("\n\n")[0], re.M)
    assert {"list", "threads", "doctor", "render", "summary", "diff", "agent", "query"} <= set(
        others
    )
    return {"": main} | {name: node.run(JPROF_BPF, name, "--help").stdout for name in others}


def options_of(help_text):
    found = re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)", help_text, re.M)
    assert ("-h", "--help") in found
    return {name for names in found for name in names if name}


def long_options_in(text):
    return set(re.findall(r"--\w[\w-]*", text))


def test_install_and_uninstall(node, tmp_path):
    def files():
        return {str(each.relative_to(prefix)) for each in tmp_path.rglob("*") if each.is_file()}

    prefix = make("install", tmp_path)
    assert files() == {
        "bin/jprof-bpf",
        "lib/libjprof-helper.so",
        "share/man/man1/jprof-bpf.1",
        "share/bash-completion/completions/jprof-bpf",
        "share/zsh/site-functions/_jprof-bpf",
    }
    assert node.run(prefix / "bin/jprof-bpf", "--version").stdout.startswith("jprof-bpf ")
    make("uninstall", tmp_path)
    assert files() == set()


def test_the_examples_are_valid_and_the_help_fits_a_terminal(node, helps, share):
    page = node.run("mandoc", "-Tascii", share / "man/man1/jprof-bpf.1").stdout
    for text in [*helps.values(), page]:
        section = re.split(r"^Examples:|^E\x08EX\x08XA.*", text, flags=re.M)[1]
        examples = re.findall(r"^ +(?:sudo |.* \| )?jprof-bpf (.*)", section, re.M)
        assert examples
        for example in examples:
            own, _dashes, _program = example.partition(" -- ")
            node.run(JPROF_BPF, *shlex.split(own), "--version").check_returncode()
    assert max(len(line) for text in helps.values() for line in text.splitlines()) <= 80


def test_the_man_page_is_clean_and_has_each_command_and_option(node, helps, share):
    page = share / "man/man1/jprof-bpf.1"
    lint = node.run("mandoc", "-Tlint", "-Wwarning", page)
    assert (lint.returncode, lint.stdout) == (0, "")

    tags = re.findall(r"^\.TP\n(.*)", page.read_text(), re.M)
    words = set(re.sub(r"\\f.|[\\,]", "", " ".join(tags)).split())
    assert set(helps) - {""} <= words
    options = set().union(*map(options_of, helps.values()))
    assert {word for word in words if word.startswith("-")} == options


class Shell:
    def __init__(self, terminal):
        self.terminal = terminal

    def screen_after(self, keys):
        self.terminal.type(f"jprof-bpf {keys}\x14")
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", " ", self.terminal.wait_for(r"<jprof-bpf .*>"))

    def completed(self, line):
        return re.findall(r"<jprof-bpf (.*)>", self.screen_after(f"{line}\t"))[-1].rstrip(" =")


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, node, share):
    command, setup = SHELLS[request.param]
    (node.folder / "setup").write_text(setup)
    environment = {"SHARE": share, "XDG_DATA_DIRS": share, "TERM": "vt100", "HOME": node.folder}
    with Terminal() as terminal:
        terminal.resize(200, 200)
        terminal.start(node, *command.split(), env=environment | {"PATH": os.environ["PATH"]})
        # Until the line editor runs, the terminal itself would take the keys.
        terminal.type(". ./setup; PS1=set$((1))up:\n")
        terminal.wait_for("set1up:")
        yield Shell(terminal)


def test_each_command_offers_its_own_options(shell, helps):
    for command, text in helps.items():
        offered = long_options_in(shell.screen_after(f"{command} --\t"))
        assert offered == long_options_in(" ".join(options_of(text))), command
        if command:
            assert shell.completed(command[:-1]) == command


def test_values_folders_and_the_program(shell):
    cases = {
        "--all --helper n": "--all --helper never",
        "list --helper=al": "list --helper=always",
        "--pod a --po": "--pod a --pod",
        "--pod --thr": "--pod --thr",
        "-F 4": "-F 499",
        "--duration 5": "--duration 5m",
        "-o some": r"-o some\ folder/",
        "doctor --host-root=some": r"doctor --host-root=some\ folder/",
        "--cgroup /sys/fs/cgroup/init": "--cgroup /sys/fs/cgroup/init.scope/",
        "render some-": "render some-file",
        "render a -o some": r"render a -o some\ folder/",
        "diff a some-": "diff a some-file",
        "diff a b -o some-": "diff a b -o some-file",
        "agent --store some": r"agent --store some\ folder/",
        "agent --push-format o": "agent --push-format otlp",
        "agent --push-secret some-": "agent --push-secret some-file",
        "agent --label a --lab": "agent --label a --label",
        "agent --label --wi": "agent --label --wi",
        "agent --retain 3": "agent --retain 30d",
        "query --since=15": "query --since=15m",
        "--all li": "--all li",
        "-F 99 -- sha512s": "-F 99 -- sha512sum",
        "--helper=never -- sha512sum some-": "--helper=never -- sha512sum some-file",
    }
    assert {line: shell.completed(line) for line in cases} == cases
