"""How much is known of processes that end soon. docs/performance.md has the method."""

import re
import sys
from collections import Counter
from pathlib import Path

from rigs.collector import Collector
from rigs.container import Container
from rigs.figures import chosen_jdks
from rigs.jdk import Jdk
from rigs.node import Node
from rigs.paths import CHECKOUT
from rigs.report import TRUNCATED

MIN_SHARE = 0.9
UNNAMED = re.compile(r"\[unknown.*|\[.*\.so[.\d]*\]")

SHELL_LOOP = """
    for _ in $(seq 80); do
        head -c 150k /dev/urandom | xz | sha256sum; seq 5000 | sort -R | gzip | wc
    done
"""
BUILD = """
    cd /src
    for file in userspace/base/*.c userspace/runtime/hotspot/*.c userspace/profile/*.c; do
        gcc -O2 -D_GNU_SOURCE -I. -Iuserspace -Ibpf/x86_64 $(pkg-config --cflags glib-2.0) \\
            -c -o /tmp/object.o $file || exit
    done
"""
COMPILER = {path: Path(path) for path in ("/usr/include", "/usr/lib/gcc", "/etc/alternatives")}
SOURCES = {"/src": CHECKOUT}
JVM_LIVES = 8
SETTLED_SECONDS = 12  # By then the collector wakes less often.
SETTLED_LIVES = 4


def report(name: str, script: str, mounts: dict[str, Path]) -> bool:
    with Node() as node:
        collector = Collector(node, "--all")
        container = Container(node, "sh", "-c", script, mounts=mounts)
        assert container.wait() == 0, container.output()
        profile = collector.stop().profile(container.id)
    stacks = profile.stacks
    good = stacks.where(lambda stack: TRUNCATED not in stack and not any(map(UNNAMED.match, stack)))
    causes = Counter(profile.summary["truncated_by_cause"] | profile.summary["unnamed_by_cause"])
    print(
        f"{name:<12} {good.samples / stacks.samples:.1%} of {stacks.samples} samples."
        f" Stacks and frames: {dict(causes.most_common(3))}"
    )
    return good.samples / stacks.samples >= MIN_SHARE


def report_jvm(jdk: Jdk) -> bool:
    """Each life is both a first and a last second, and its code is new throughout."""
    java = " ".join(jdk.command("JavacLoop"))
    script = f"for _ in $(seq {JVM_LIVES}); do timeout 1 {java} < /dev/null || true; done"
    return report(f"JDK {jdk.release}", script, jdk.mounts)


def report_last_second(jdk: Jdk) -> bool:
    """Of a JVM that is killed, and has no helper's map. Only its end leaves samples unnamed."""
    with Node() as node:
        collector = Collector(node, "--all", "--helper=never")
        java = " ".join(jdk.command("JavacLoop"))
        once = f"timeout -s KILL {SETTLED_SECONDS} {java} < /dev/null"
        script = f"for _ in $(seq {SETTLED_LIVES}); do {once}; done"
        container = Container(node, "sh", "-c", script, mounts=jdk.mounts)
        container.wait()
        stacks = collector.stop().profile(container.id).stacks
    bad = stacks.where(lambda stack: "[unknown java]" in stack).samples
    share = 1 - bad / (stacks.samples / SETTLED_SECONDS)
    print(f"JDK {jdk.release}, last second of {SETTLED_SECONDS}: {share:.1%} named")
    return share >= MIN_SHARE


def main() -> int:
    jdks = chosen_jdks(__doc__)
    print(f"Samples that are whole and named, with default options. Target: {MIN_SHARE:.0%}")
    met = [report("shell loop", SHELL_LOOP, {}), report("C build", BUILD, COMPILER | SOURCES)]
    met += [report_jvm(jdk) for jdk in jdks]
    met.append(report_last_second(jdks[len(jdks) // 2]))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
