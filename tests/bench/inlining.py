"""How inlined methods show, and what --fine-inlining does to javac. See docs/performance.md."""

import re
import sys

from rigs.collector import Collector
from rigs.figures import chosen_jdks, spread
from rigs.inlining import WAYS, record_split
from rigs.jdk import Jdk
from rigs.node import Node

CPU_SECONDS = 1.5
MAX_ERROR = 0.05
JAVAC_CPU_SECONDS = 15


def record_javac(jdk: Jdk, *options: str) -> tuple[float, int]:
    """It starts during the recording. Returns its coarse share, and the KB of its code cache."""
    with Node() as node:
        collector = Collector(node, "--all", "--helper=never", *options)
        jvm = jdk.start(node, "JavacLoop", ["-XX:+PrintCodeCache"])
        jvm.release()
        jvm.wait_for_cpu(JAVAC_CPU_SECONDS)
        summary = collector.stop().profile(jvm.id).summary
        node.run("kill", jvm.pid)
        jvm.wait()
        heaps = re.findall(r"^Code(?:Heap.*|Cache): size=.* max_used=(\d+)Kb", jvm.output(), re.M)
        # A later release follows its three heaps with their sum.
        return summary["coarse_samples"] / summary["samples"], sum(map(int, heaps[:3]))


def compare_javac(jdk: Jdk) -> None:
    coarse, cache = record_javac(jdk)
    fine_coarse, fine_cache = record_javac(jdk, "--fine-inlining")
    print(
        f"javac on JDK {jdk.release}, without and with --fine-inlining:"
        f" coarse {coarse:.1%} and {fine_coarse:.1%}; code cache {cache} and {fine_cache} KB"
    )


def main() -> int:
    jdks = chosen_jdks(__doc__)
    print("Shares of the samples, over the JDKs. The truth is 75% and 25%.")
    met = True
    for workload in ("InlinedLoops", "InlinedSteps"):
        for way in WAYS:
            splits = [record_split(jdk, workload, way, CPU_SECONDS) for jdk in jdks]
            print(
                f"{workload}, compiled {way + ':':<21}"
                f" {spread([each.larger for each in splits], '.0%')} and"
                f" {spread([each.smaller for each in splits], '.0%')};"
                f" coarse {spread([each.coarse for each in splits], '.0%')}"
            )
            errors = [max(abs(each.larger - 0.75), abs(each.smaller - 0.25)) for each in splits]
            met &= way not in (WAYS[0], WAYS[-1]) or max(errors) <= MAX_ERROR
    for jdk in jdks:
        compare_javac(jdk)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
