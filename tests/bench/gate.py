"""How often `diff --fail-above` is right. docs/performance.md has the method."""

import json
import sys
from pathlib import Path

from rigs.jdk import DEBIAN_RELEASE, Jdk, find_jdk
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.spring import CLASSES, SPRING_BOOT, compile_store

TRIALS = 20
REQUESTS = 1000
ALLOWED_PERCENT = 10
USUAL_RULES = 500
MORE_RULES = 5500  # That adds about a quarter, which a noisy machine cannot bring below the limit.
SLOWER_METHOD = "example.store.Discounts.countMatches"


def record(node: Node, jdk: Jdk, name: str, rules: int) -> Path:
    java = [jdk.home / "bin/java", f"-Drules={rules}", "-cp", f"{CLASSES}:{SPRING_BOOT}/*"]
    output = node.folder / name
    command = [JPROF_BPF, "-o", output, "--", *java, "example.store.Store", REQUESTS]
    node.run(*command).check_returncode()
    return output


def judge(node: Node, before: Path, after: Path) -> tuple[int, list[str]]:
    """The exit status, and the methods that the gate names."""
    done = node.run(JPROF_BPF, "diff", before, after, "--json", "--fail-above", ALLOWED_PERCENT)
    result = json.loads(done.stdout)
    whole = result["before"]["amount"]
    changes = [each for each in result["changes"] if each["kind"] != "jit"]
    most = max(changes, key=lambda each: each["change"])
    growth = result["after"]["amount"] / whole - 1
    print(
        f"{after.name:10} status {done.returncode}, all {growth:+6.1%},"
        f" most {most['change'] / whole:+6.1%} {most['name']}"
    )
    return done.returncode, [each["name"] for each in result["gate"]["methods"]]


def main() -> None:
    jdk = find_jdk(DEBIAN_RELEASE) or sys.exit("There is no JDK.")
    compile_store(jdk)
    passed = caught = 0
    with Node() as node:
        before = record(node, jdk, "same-0", USUAL_RULES)
        for trial in range(1, TRIALS + 1):
            slower = record(node, jdk, f"slower-{trial}", MORE_RULES)
            same = record(node, jdk, f"same-{trial}", USUAL_RULES)
            status, methods = judge(node, before, slower)
            caught += status == 3 and methods[0] == SLOWER_METHOD
            passed += judge(node, before, same) == (0, [])
            before = same
    print(f"The same code passed {passed} of {TRIALS} times.")
    print(f"The slower code failed, and its method was named, {caught} of {TRIALS} times.")
    sys.exit(0 if passed == caught == TRIALS else 1)


if __name__ == "__main__":
    main()
