"""The JDKs under test, and JVM containers made from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rigs.container import Container
from rigs.node import Node
from rigs.paths import CACHE

RELEASES = (8, 11, 17, 21, 25)
DEBIAN_RELEASE = 17


@dataclass(frozen=True)
class Jdk:
    release: int
    home: Path

    @property
    def mounts(self) -> dict[str, Path]:
        """At a path that the node lacks, so its files are found only through the container."""
        if self.release == DEBIAN_RELEASE:
            settings = f"/etc/java-{self.release}-openjdk"
            return {"/opt/java": self.home, settings: Path(settings)}
        return {"/opt/java": self.home}

    @property
    def helper_flags(self) -> list[str]:
        """The JVM flags without which `--helper auto` leaves this release alone."""
        return ["-XX:+EnableDynamicAgentLoading"] if self.release >= 21 else []

    @property
    def helper_option(self) -> str:
        """The collector's option that loads the helper into this release with default flags."""
        return "--helper=always" if self.helper_flags else "--helper=auto"

    def command(self, main_class: str, flags: Sequence[str] = ()) -> list[str]:
        return ["/opt/java/bin/java", *flags, "-cp", "/app/classes", main_class]

    def start(
        self, node: Node, main_class: str, flags: Sequence[str] = (), **options: Any
    ) -> Container:
        """Starts a Java workload as pid 1 of a container. It idles in `main` until released."""
        container = Container(node, *self.command(main_class, flags), mounts=self.mounts, **options)
        container.wait_for_output("ready\n")
        return container


def find_jdk(release: int) -> Jdk | None:
    if release == DEBIAN_RELEASE:
        homes = list(Path("/usr/lib/jvm").glob(f"java-{release}-openjdk-*"))
    else:
        homes = [CACHE / f"jdk-{release}"]
    return next((Jdk(release, home) for home in homes if (home / "bin/javac").exists()), None)
