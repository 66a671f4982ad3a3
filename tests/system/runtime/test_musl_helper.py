"""The helper where there is no glibc, as on Alpine. No JDK for musl is packaged, so none is run."""

import subprocess

import pytest

from rigs.container import Container
from rigs.paths import BUILD, WORKLOADS

HELPER = BUILD / "libjprof-helper.so"
MUSL_LOADER = "/lib/ld-musl-x86_64.so.1"


def read_elf(option, path):
    return subprocess.check_output(["readelf", "--wide", option, path], text=True)


def test_the_helper_needs_no_library_and_no_symbol():
    assert "(NEEDED)" in read_elf("--dynamic", WORKLOADS / "musl_jvm")
    assert "(NEEDED)" not in read_elf("--dynamic", HELPER)
    rows = [line.split() for line in read_elf("--dyn-syms", HELPER).splitlines()]
    sections = {row[7]: row[6] for row in rows if len(row) >= 8 and row[0] != "Num:"}
    assert sections.keys() == {"Agent_OnAttach", "Agent_OnLoad", "Agent_OnUnload"}
    assert "UND" not in sections.values()


def only_musl(bundle):
    mounts = bundle.config["mounts"]
    mounts[:] = [each for each in mounts if not each["destination"].startswith("/usr")]
    bundle.bind(f"/usr{MUSL_LOADER}", MUSL_LOADER)
    bundle.bind("/helper.so", HELPER)


@pytest.mark.parametrize("way", ["attach", "agentpath"])
def test_a_musl_program_gets_a_right_map_from_it(node, way):
    program = Container(node, "musl_jvm", "/helper.so", way, shape=only_musl)
    assert (program.wait(), program.output()) == (0, "")

    marker, stub, old, *new = program.perf_map.read_text().splitlines()
    assert marker == "0 1 [written by jprof-bpf]"
    assert (stub, old) == ("500 20 [stub] Interpreter", "1000 10 shop.Cart.at1000")
    addresses = [(thread << 20) + i * 0x10 for thread in range(1, 5) for i in range(500)]
    assert sorted(new) == [f"{address:x} 10 shop.Cart.at{address:x}" for address in addresses]
