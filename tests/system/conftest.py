import os

import pytest

from rigs.guest import find_guest
from rigs.jdk import DEBIAN_RELEASE, RELEASES, UNSAFE_VERSIONS, find_jdk
from rigs.node import Node
from rigs.priority import set_session_nice

pytest.register_assert_rewrite("checks", "dump_checks", "outcomes")

collect_ignore = [] if os.environ.get("JPROF_EVERY_KERNEL") else ["capture/test_arm64.py"]

# The long-term releases and the newest.
QUICK_RELEASES = [each for each in RELEASES if each != 26]
JDK_RELEASES = RELEASES if os.environ.get("JPROF_EVERY_JDK") else QUICK_RELEASES


def go_before_workloads():
    """Each container is a session. So beside twenty busy JVMs, a second of a test's or a
    collector's work would cost twenty more."""
    os.setsid()
    set_session_nice("self", -10)


def usual_or_all(*usual):
    """The releases for `make test`, or all of them in `make test-every-jdk`."""
    assert usual and set(usual) <= set(QUICK_RELEASES), f"`make test` does not run {usual}"
    return RELEASES if os.environ.get("JPROF_EVERY_JDK") else usual


def releases_of(item):
    if only := item.get_closest_marker("jdks"):
        return only.args
    if usual := item.get_closest_marker("usual_jdks"):
        return usual_or_all(*usual.args)
    if item.get_closest_marker("two_jdks"):
        return usual_or_all(RELEASES[0], RELEASES[-1])
    return RELEASES


def is_spared(item):
    release = item.callspec.params.get("jdk") if hasattr(item, "callspec") else None
    return release is not None and release not in releases_of(item)


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not is_spared(item)]


def pytest_sessionstart():
    if os.geteuid() != 0:
        pytest.exit("the system tests need root: run `sudo make test`", returncode=1)
    for name in [name for name in os.environ if name.startswith("SUDO_")]:
        del os.environ[
            name
        ]  # Or commands would run as the caller, who may not enter a node's folder.
    if "PYTEST_XDIST_WORKER" in os.environ:  # A lone pytest must stay where Ctrl-C reaches it.
        go_before_workloads()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, so that a missing JDK or kernel cannot go unnoticed."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip: {report.longrepr[-1]}"


def require_jdk(release):
    return find_jdk(release) or pytest.skip(
        f"no JDK {release}: `make test` needs micromamba for it"
    )


def usual_jdks(*usual):
    """Like the marker, for a test that runs them side by side."""
    return [require_jdk(release) for release in usual_or_all(*usual)]


@pytest.fixture(scope="module", params=JDK_RELEASES, ids="jdk{}".format)
def jdk(request):
    return require_jdk(request.param)


@pytest.fixture(
    scope="module", params=[each for each in usual_or_all(21, 27) if each >= 21], ids="jdk{}".format
)
def jdk_that_warns_of_agents(request):
    return require_jdk(request.param)


@pytest.fixture(scope="session")
def jdks():
    """All of them, for tests that run them side by side."""
    return [require_jdk(release) for release in JDK_RELEASES]


@pytest.fixture(scope="session", params=UNSAFE_VERSIONS, ids="jdk{}".format)
def unsafe_jdk(request):
    return require_jdk(request.param)


@pytest.fixture(scope="session")
def debian_jdk():
    return require_jdk(DEBIAN_RELEASE)


@pytest.fixture
def node():
    with Node() as node:
        yield node


@pytest.fixture(scope="module")
def guest(request):
    """Chosen by kernels.on_kernels()."""
    return find_guest(request.param) or pytest.skip(
        f"no Linux {request.param}: `make test` and `make test-kernels` fetch it from Debian"
    )
