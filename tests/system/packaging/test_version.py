"""The commit that --version gives, as the Makefile finds it in a small repository."""

import os
import re
import shutil
import subprocess

import pytest

from rigs.paths import CHECKOUT, JPROF_BPF

FILES = (
    ".gitattributes .gitignore Makefile scripts/architecture.mk packaging/rules.mk "
    "packaging/commit.sh"
)
# Without the settings of the make that runs the tests, or of the user's git.
ENVIRONMENT = {"PATH": os.environ["PATH"], "EMAIL": "tester@example.invalid"}


def run(folder, script):
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=ENVIRONMENT, text=True)


def commit(folder):
    script = (
        "git add .; git -c user.name=tester commit -qm change --allow-empty; git rev-parse HEAD"
    )
    return run(folder, script)[:12]


def name_in(folder):
    return run(folder, "make -s build/commit.h; cat build/commit.h").split('"')[1]


@pytest.fixture
def tree(tmp_path):
    for name in FILES.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / name, tmp_path / name)
    # As it is before `git archive`, from which this checkout may have come.
    script = tmp_path / "packaging/commit.sh"
    script.write_text(re.sub("ARCHIVED=.*", "ARCHIVED='$Format:%H %ct$'", script.read_text()))
    run(tmp_path, "git init -q")
    return tmp_path


def test_the_program_gives_its_release_and_commit():
    version = subprocess.check_output([JPROF_BPF, "--version"], text=True)
    assert re.fullmatch(r"jprof-bpf \d+\.\d+\.\d+ \(([0-9a-f]{12}(-dirty)?|unknown)\)\n", version)


def test_it_follows_each_commit_and_is_otherwise_left_alone(tree):
    assert commit(tree) == name_in(tree)
    os.utime(tree / "build/commit.h", (1, 1))
    (tree / "notes.txt").touch()
    name_in(tree)
    assert (tree / "build/commit.h").stat().st_mtime == 1
    assert commit(tree) == name_in(tree)


@pytest.mark.parametrize(
    "change", ["echo >> Makefile", "mkdir -p userspace/base; touch userspace/base/new.c"]
)
def test_a_changed_tree_is_marked(tree, change):
    name = commit(tree)
    run(tree, change)
    assert name_in(tree) == f"{name}-dirty"


def test_root_in_a_users_checkout_finds_the_same_and_leaves_git_alone(tree):
    name = commit(tree)
    run(tree, "chown -R 1234 .; touch Makefile")
    assert name_in(tree) == name
    assert {each.stat().st_uid for each in (tree / ".git").rglob("*")} == {1234}


def test_an_archive_knows_its_commit_and_a_copy_does_not_take_that_of_a_folder_above(tree):
    name = commit(tree)
    run(tree, f"git archive --prefix=archive/ HEAD | tar x; mkdir copy; cp --parents {FILES} copy")
    commit(tree)
    assert name_in(tree / "archive") == name
    assert name_in(tree / "copy") == "unknown"
