"""What the Debian package and the image hold. `make test-packages` installs the first."""

import json
import os
import re
import ssl
import subprocess

import pytest

from rigs import manifests
from rigs.packages import DEB, Image
from rigs.paths import JPROF_BPF


def output_of(*command):
    return subprocess.check_output(command, text=True)


def files_in(folder):
    return {str(each.relative_to(folder)) for each in folder.rglob("*") if not each.is_dir()}


def needed_by(program):
    return re.findall(r"NEEDED.*\[(lib.*)\]", output_of("readelf", "--dynamic", program))


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    output_of("dpkg-deb", "--raw-extract", DEB, folder)
    return folder


@pytest.fixture(scope="module")
def image():
    return Image()


@pytest.fixture(scope="module")
def image_root(image, tmp_path_factory):
    return image.unpack(tmp_path_factory.mktemp("image"))


def test_the_deb_has_the_program_and_its_manuals_and_starts_nothing(deb):
    documents = {each for each in files_in(deb) if each.startswith("usr/share/doc/jprof-bpf/")}
    assert files_in(deb) - documents == {
        "DEBIAN/control",
        "DEBIAN/md5sums",
        "usr/bin/jprof-bpf",
        "usr/lib/jprof-bpf/libjprof-helper.so",
        "usr/share/lintian/overrides/jprof-bpf",
        "usr/share/man/man1/jprof-bpf.1.gz",
        "usr/share/bash-completion/completions/jprof-bpf",
        "usr/share/zsh/vendor-completions/_jprof-bpf",
    }
    assert output_of(deb / "usr/bin/jprof-bpf", "--version") == output_of(JPROF_BPF, "--version")
    folder = deb / "usr/share/doc/jprof-bpf"
    unit = (folder / "examples/systemd/jprof-bpf.service").read_text()
    assert "ExecStart=/usr/bin/jprof-bpf " in unit
    assert "From Debian: libiberty-dev" in (folder / "copyright").read_text()


def test_the_deb_depends_on_what_is_linked_and_recommends_what_is_loaded(deb):
    def packages(field):
        return set(re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", DEB, field)))

    patterns = [f"*-linux-gnu/{each}" for each in needed_by(deb / "usr/bin/jprof-bpf")]
    owners = re.findall(r"^[^:]+", output_of("dpkg-query", "--search", *patterns), re.M)
    assert packages("Depends") == set(owners)
    assert packages("Recommends") == {"ca-certificates", "libcurl4", "libmicrohttpd12"}


def test_the_image_has_the_name_that_the_manifests_use(image):
    if not manifests.KUBECTL.exists():
        pytest.skip("no kubectl: `make test` needs micromamba for it")
    [container] = manifests.pod_spec(manifests.build("base"))["containers"]
    assert set(image.entry["annotations"].values()) == {container["image"]}
    [for_docker] = json.loads(image.files["manifest.json"])
    assert for_docker["RepoTags"] == [container["image"]]
    assert {for_docker["Config"], *for_docker["Layers"]} < set(image.files)


def test_the_image_runs_its_entry_point_and_tar_and_has_no_other_program(image, image_root):
    def run(*command):
        variables = image.config["config"]["Env"]
        return output_of("env", "-i", *variables, "/usr/sbin/chroot", image_root, *command)

    version = run(*image.config["config"]["Entrypoint"], "--version")
    assert version == output_of(JPROF_BPF, "--version")
    assert image.config["config"]["Labels"]["org.opencontainers.image.revision"] in version
    assert "nobody:" in run("tar", "cf", "-", "etc/passwd")
    assert sorted(os.listdir(image_root / "usr/bin")) == ["jprof-bpf", "tar"]


def test_the_image_has_authorities_and_a_notice_for_each_library(image_root):
    authorities = ssl.create_default_context(
        cafile=image_root / "etc/ssl/certs/ca-certificates.crt"
    )
    assert len(authorities.get_ca_certs()) > 100

    patterns = [f"*-linux-gnu/{each.name}" for each in image_root.glob("usr/lib/*/lib*")]
    owners = set(re.findall(r"^[^:]+", output_of("dpkg-query", "--search", *patterns), re.M))
    assert {"libcurl4", "libmicrohttpd12"} < owners
    notices = (image_root / "usr/share/doc/jprof-bpf/copyright").read_text()
    named = " ".join(re.findall("^=+ From Debian:(.*)", notices, re.M)).split()
    assert owners | {"tar", "ca-certificates"} <= set(named)
    assert owners <= set(os.listdir(image_root / "var/lib/dpkg/status.d"))
