"""--btf, with this kernel's BTF hidden: whole, in other wrappings, damaged, and made foreign."""

import gzip
import lzma
import os
import struct
import subprocess
from pathlib import Path

import pytest

from checks import FAST, assert_chain
from rigs.collector import Collector
from rigs.container import Container
from rigs.doctor import Diagnosis
from rigs.node import Node
from rigs.paths import JPROF_BPF, WORKLOADS

KIND_STRUCT = 4
# What follows a type's 12 bytes, by its kind: once, and for each of its items.
BYTES_ONCE = {1: 4, 3: 12, 14: 4, 17: 4}
BYTES_PER_ITEM = {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}
NAME, TYPE, BIT_OFFSET = range(3)  # The words of a member.


class Btf:
    def __init__(self, data):
        self.data = data
        header, types, types_size, strings = struct.unpack_from("4I", data, 4)
        self.strings = header + strings
        self.structs = {}
        at = header + types
        while at < header + types + types_size:
            name, info = struct.unpack_from("2I", data, at)
            kind, count = info >> 24 & 0x1F, info & 0xFFFF
            if kind == KIND_STRUCT:
                self.structs[self.text(name)] = range(at + 12, at + 12 + 12 * count, 12)
            at += 12 + BYTES_ONCE.get(kind, 0) + BYTES_PER_ITEM.get(kind, 0) * count

    def text(self, offset):
        start = self.strings + offset
        return self.data[start : self.data.index(0, start)].decode()

    def word(self, at):
        return struct.unpack_from("I", self.data, at)[0]

    def with_added(self, member, word, amount):
        """A copy in which one word of a member, such as "task_struct.pid", is larger."""
        owner, name = member.split(".")
        [at] = [at + 4 * word for at in self.structs[owner] if self.text(self.word(at)) == name]
        return self.data[:at] + struct.pack("I", self.word(at) + amount) + self.data[at + 4 :]


@pytest.fixture(scope="module")
def btf():
    return Btf(Path("/sys/kernel/btf/vmlinux").read_bytes())


@pytest.fixture(scope="module")
def node():
    with Node() as node:
        node.run("mount", "-t", "tmpfs", "none", "/sys/kernel/btf").check_returncode()
        yield node


@pytest.fixture
def file(node):
    path = node.folder / "supplied"
    yield path
    path.unlink(missing_ok=True)


def refusal(node, file):
    result = node.run(JPROF_BPF, "--all", "-d", "1", "--btf", file, "-o", node.folder / "report")
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    [line] = result.stderr.splitlines()
    assert str(file) in line
    return line


def test_without_the_file_the_refusal_names_the_option(node):
    assert "--btf FILE" in node.run(JPROF_BPF, "--all").stderr


@pytest.mark.parametrize("wrapping", ["raw", "elf"])
def test_the_file_gives_whole_named_stacks(node, btf, file, wrapping):
    file.write_bytes(btf.data)
    if wrapping == "elf":
        objcopy = ["objcopy", f"--add-section=.BTF={file}", WORKLOADS / "spinner", file]
        subprocess.run(objcopy, check=True)
    collector = Collector(node, "--all", FAST, f"--btf={file}")
    spinner = Container(node, "spinner")
    spinner.wait_for_cpu(0.3)
    stacks = collector.stop().profile(spinner.id).stacks
    node.run("kill", "-KILL", spinner.pid).check_returncode()
    assert_chain(stacks.where(lambda stack: stack[0] == "spinner"), "main", "keep_busy")


def test_doctor_tries_the_file(node, btf, file):
    def doctor(content):
        file.write_bytes(content)
        return Diagnosis(node.run(JPROF_BPF, "doctor", "--json", "--btf", file).stdout)

    assert doctor(btf.data).with_status("ok") >= {"btf", "bpf", "sample"}
    assert doctor(btf.data[:1000]).with_status("failed") == {"btf"}
    foreign = doctor(btf.with_added("task_struct.tgid", BIT_OFFSET, 64))
    assert foreign.with_status("failed") == {"bpf"}
    assert refusal(node, file) == f"jprof-bpf: {foreign['bpf'].message}"


BAD_CONTENTS = {
    "empty": (lambda btf: b"", "holds no BTF"),
    "text": (lambda btf: b"struct task_struct {};\n", "holds no BTF"),
    "ELF without BTF": (lambda btf: (WORKLOADS / "spinner").read_bytes(), "holds no BTF"),
    "gzip": (lambda btf: gzip.compress(btf.data[:1000]), "is compressed"),
    "xz": (lambda btf: lzma.compress(btf.data[:1000]), "is compressed"),
    "cut off": (lambda btf: btf.data[:-1000], "is damaged"),
    "wild type": (lambda btf: btf.with_added("task_struct.pid", TYPE, 1 << 30), "is damaged"),
    "wild name": (lambda btf: btf.with_added("task_struct.pid", NAME, 1 << 30), "is damaged"),
    "no kernel": (lambda btf: btf.data.replace(b"task_struct\0", b"task_strict\0"), "not a kernel"),
    "lacks a member": (lambda btf: btf.with_added("task_struct.tgid", NAME, 1), "does not fit"),
}


@pytest.mark.parametrize(("make", "cause"), BAD_CONTENTS.values(), ids=BAD_CONTENTS)
def test_a_bad_file_is_refused_with_its_cause(node, btf, file, make, cause):
    file.write_bytes(make(btf))
    assert cause in refusal(node, file)


def test_a_missing_file_and_a_pipe_are_refused(node, file):
    assert "No such file" in refusal(node, file)
    os.mkfifo(file)
    assert "regular file" in refusal(node, file)


@pytest.mark.parametrize(
    "member",
    [
        "task_struct.stack",
        "task_struct.pid",
        "task_struct.comm",
        "task_struct.thread",
        "task_struct.thread_pid",
        "task_struct.nsproxy",
        "pid.level",
        "css_set.dfl_cgrp",
        "kernfs_node.name",
    ],
)
def test_one_member_at_another_offset_gives_the_file_away(node, btf, file, member):
    file.write_bytes(btf.with_added(member, BIT_OFFSET, 64))
    assert "does not fit this kernel" in refusal(node, file)
