"""Native programs without frame pointers: whole stacks, and names from wherever they are kept."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from checks import FAST, assert_chain, assert_share, share
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import WORKLOADS
from rigs.pprof import Pprof
from rigs.programs import start_busy_redis, start_busy_xz


def binutils(*command):
    return subprocess.check_output(command, text=True)


def build_id_of(path):
    return re.search(r"Build ID: (\w+)", binutils("readelf", "--notes", path))[1]


def name_of_stripped_function():
    symbols = binutils("nm", WORKLOADS / "plugin_stripped.so")
    start = int(re.search(r"(\w+) t private_stripped", symbols)[1], 16)
    return f"plugin_stripped.so+{start:#x}"


def strip_plugins(plugins, debug):
    """Strips three libraries: one has a debug file by build id, one by debuglink, one none."""
    by_id, by_link = WORKLOADS / "plugin_build_id.so", WORKLOADS / "plugin_debuglink.so"
    build_id = build_id_of(by_id)
    id_file = debug / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    id_file.parent.mkdir(parents=True)
    link_file = plugins / "symbols.debug"
    binutils("objcopy", "--only-keep-debug", by_id, id_file)
    binutils("objcopy", "--only-keep-debug", by_link, link_file)
    for library in (by_id, by_link, WORKLOADS / "plugin_stripped.so"):
        binutils("objcopy", "--strip-all", library, plugins / library.name)
    binutils("objcopy", f"--add-gnu-debuglink={link_file}", plugins / by_link.name)


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    plugins, debug = tmp_path_factory.mktemp("plugins"), tmp_path_factory.mktemp("debug")
    strip_plugins(plugins, debug)
    libraries = [f"/plugins/{library.name}" for library in sorted(plugins.glob("*.so"))]
    with Node() as node:
        mounts = {"/plugins": plugins, "/usr/lib/debug": debug}
        host = Container(node, "plugin_host", *libraries, mounts=mounts)
        elsewhere = [library.replace("/plugins", "/other") for library in libraries]
        without_debug = Container(node, "plugin_host", *elsewhere, mounts={"/other": plugins})
        odd_frames = Container(node, "odd_frames")
        collector = Collector(node, "--all", FAST)
        for container in (without_debug, host, odd_frames):
            container.release()
            assert container.wait() == 0, container.output()
        report = collector.stop()
        frames = {
            folder: Pprof(report.folder / report.profile(each.id).summary["files"]["pprof"]).frames
            for folder, each in {"/plugins": host, "/other": without_debug}.items()
        }
    return SimpleNamespace(
        frames_by_folder=frames,
        plugins=report.profile(host.id).stacks,
        without_debug=report.profile(without_debug.id).stacks,
        odd_frames=report.profile(odd_frames.id).stacks,
    )


@pytest.mark.parametrize("function", ["private_build_id", "private_debuglink"])
def test_a_debug_file_inside_the_container_names_a_function(named, function):
    assert_chain(named.plugins, "main", "run_plugin", "plugin_run", function)


def test_another_containers_debug_file_names_nothing(named):
    assert any(frame.startswith("plugin_build_id.so+0x") for frame in named.without_debug.frames)
    assert "private_build_id" not in named.without_debug.frames


def test_a_stripped_library_has_dynamic_symbols_and_function_starts(named):
    assert_chain(named.plugins, "run_plugin", "plugin_run", name_of_stripped_function())


@pytest.mark.parametrize("folder", ["/plugins", "/other"])
def test_a_frame_has_its_own_containers_path_and_what_addr2line_needs(named, folder):
    """Both containers map the same files."""
    frames = named.frames_by_folder[folder]
    name = name_of_stripped_function()  # A sample in the PLT is another frame without a symbol.
    [unnamed] = [frame for frame in frames if frame.name == name]
    [main] = [frame for frame in frames if frame.name == "main"]
    for frame, path, function in [
        (unnamed, f"{folder}/plugin_stripped.so", "private_stripped"),
        (main, "/app/plugin_host", "main"),
    ]:
        with_symbols = WORKLOADS / Path(path).name
        assert (frame.mapping.file, frame.mapping.build_id) == (path, build_id_of(with_symbols))
        found = binutils("addr2line", "--functions", "--exe", with_symbols, hex(frame.address))
        assert found.split()[0] == function


def test_cpp_is_demangled_without_parameters(named):
    assert_chain(named.odd_frames, "main", "shop::Basket<int>::total")


def test_a_signal_handler_is_joined_to_the_code_that_it_interrupted(named):
    in_handler = named.odd_frames.through("on_signal")
    assert share(in_handler.whole().through("main", "interrupted"), in_handler) >= 0.9, (
        in_handler.commonest()
    )


def test_the_vdso_is_named_and_walked(named):
    # Some kernels keep the work in a function of the vdso that has no symbol.
    vdso = r"(__vdso_clock_gettime|clock_gettime|linux-vdso\.so\.1\+0x[0-9a-f]+)"
    expected = re.compile(rf";main;read_clock;(__)?clock_gettime;{vdso}$")
    reading = named.odd_frames.through("read_clock")
    in_vdso = reading.whole().where(lambda stack: expected.search(";".join(stack)))
    assert share(in_vdso, reading) >= 0.2, reading.commonest()


@pytest.fixture(scope="module")
def debian_programs():
    with Node() as node:
        xz, redis = start_busy_xz(node), start_busy_redis(node)
        collector = Collector(node, "--all", FAST)
        redis.wait_for_cpu(3)
        report = collector.stop()
    return {"xz": report.profile(xz.id), "redis-server": report.profile(redis.id)}


@pytest.mark.parametrize(("program", "function"), [("xz", "lzma_code"), ("redis-server", "aeMain")])
def test_a_stripped_debian_program_has_whole_stacks(debian_programs, program, function):
    profile = debian_programs[program]
    stacks = profile.stacks
    assert share(stacks.whole(), stacks) >= 0.99, profile.summary["truncated_by_cause"]
    assert_share(stacks.through("__libc_start_main").through(function), stacks, 0.98, samples=1000)
