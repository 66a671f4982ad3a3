"""The JDKs under test, and JVM containers made from them."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rigs.container import Container
from rigs.node import Node
from rigs.paths import CACHE, CHECKOUT, WORKLOADS

RELEASES = (8, 11, 17, 21, 25, 26, 27)
UNTESTED_RELEASE = 28  # An early build, newer than any that jprof-bpf knows.
DEBIAN_RELEASE = 17
FIRST_WITH_AOT_CACHE = 25
# Two that the helper can crash, as conda-forge numbers them.
UNSAFE_VERSIONS = ("8.0.332", "11.0.9.1")
# For a tool of the JDK that is done within seconds.
SHORT_RUN = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")


@dataclass(frozen=True)
class Jdk:
    release: int
    home: Path
    flags: tuple[str, ...] = ()  # For each JVM.

    @property
    def mounts(self) -> dict[str, Path]:
        """At a path that the node lacks, so its files are found only through the container."""
        if not self.home.is_relative_to(CACHE):  # Debian's links to its settings.
            settings = f"/etc/java-{self.release}-openjdk"
            return {"/opt/java": self.home, settings: Path(settings)}
        if (self.home / "lib/libc.so.6").exists():  # Its programs name their own loader.
            return {"/opt/java": self.home, str(self.home / "lib"): self.home / "lib"}
        return {"/opt/java": self.home}

    @property
    def libjvm(self) -> str:
        """Its path in a container."""
        found = next(self.home.glob("**/server/libjvm.so"))
        return f"/opt/java/{found.relative_to(self.home)}"

    @property
    def helper_flags(self) -> list[str]:
        """The JVM flags without which `--helper auto` leaves this release alone."""
        return ["-XX:+EnableDynamicAgentLoading"] if self.release >= 21 else []

    @property
    def helper_option(self) -> str:
        """The collector's option that loads the helper into this release with default flags."""
        return "--helper=always" if self.helper_flags else "--helper=auto"

    def with_aot_cache(self) -> "Jdk":
        """Its JVMs load their adapters, and from 27 their stubs, from a cache, or fail to start."""
        cache = WORKLOADS / f"jdk-{self.release}.aot"
        if not cache.exists():
            draft = cache.with_suffix(f".{os.getpid()}")
            command = [f"{self.home}/bin/java", f"-XX:AOTCacheOutput={draft}", "-version"]
            subprocess.run(command, check=True, capture_output=True)
            draft.replace(cache)
        return replace(
            self, flags=(*self.flags, f"-XX:AOTCache=/app/{cache.name}", "-XX:AOTMode=on")
        )

    def command(self, main_class: str, flags: Sequence[str] = ()) -> list[str]:
        return ["/opt/java/bin/java", "-cp", "/app/classes", *self.flags, *flags, main_class]

    def start(
        self,
        node: Node,
        main_class: str,
        flags: Sequence[str] = (),
        wrapper: Sequence[str] = (),
        **options: Any,
    ) -> Container:
        """Starts a Java workload as pid 1 of a container. It idles in `main` until released.

        `wrapper` is a command, such as `env`, that goes on to run the JVM.
        """
        mounts = self.mounts | options.pop("mounts", {})
        command = [*wrapper, *self.command(main_class, flags)]
        container = Container(node, *command, mounts=mounts, **options)
        container.wait_for_output("ready\n")
        return container


def compile_foreign(jdk: Jdk, workloads: Path = Path("/app")) -> list[str]:
    """Builds Foreign.java, and returns the flags to run it from `workloads`."""
    name = f"foreign-{jdk.release}"
    preview = ["--enable-preview"] if jdk.release == 21 else []
    options = [*preview, "--release", str(jdk.release), "-d", str(WORKLOADS / name)]
    source = CHECKOUT / "tests/workloads/java21/Foreign.java"
    built = WORKLOADS / name / "Foreign.class"
    if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
        command = [str(jdk.home / "bin/javac"), *SHORT_RUN, *options, str(source)]
        subprocess.run(command, check=True, capture_output=True)
    return [*preview, "-cp", str(workloads / name)]


def find_jdk(version: int | str) -> Jdk | None:
    """Takes a release such as 11, or an exact version such as "11.0.15"."""
    if str(version) == str(DEBIAN_RELEASE):
        homes = list(Path("/usr/lib/jvm").glob(f"java-{version}-openjdk-*"))
    else:
        homes = [CACHE / f"jdk-{version}"]
    release = int(str(version).partition(".")[0])
    return next((Jdk(release, home) for home in homes if (home / "bin/javac").exists()), None)
