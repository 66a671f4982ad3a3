"""An oracle for Java stacks: the calls that javap lists in each method's bytecode."""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from rigs.jdk import SHORT_RUN, Jdk
from rigs.report import Stacks

CLASS = re.compile(r"^(?:\w+ )*?(?:class|interface) ([\w.$]+)")
METHOD = re.compile(r"^  (?:\S.* )?([\w.$]+)\(.*;$")
CALL = re.compile(r"// (?:Interface)?Method (?:\S*\.)?\"?([\w$<>]+)\"?:")

Edge = tuple[str, str]


def check_calls(jdk: Jdk, stacks: Stacks, package: str) -> tuple[int, Counter[Edge]]:
    """Counts the calls between methods of a package, and those that the caller never makes.

    Methods are told apart by name alone, so overloads and overriding methods count as one.
    """
    ours = {name for name in stacks.frames if name.startswith(package) and "$$Lambda" not in name}
    edges: Counter[Edge] = Counter()
    for stack, samples in stacks.counts.items():
        for edge in pairwise(stack):
            if ours.issuperset(edge):
                edges[edge] += samples
    callees = _callees(jdk, {caller.rpartition(".")[0] for caller, _ in edges})
    impossible = Counter(
        {
            (caller, callee): samples
            for (caller, callee), samples in edges.items()
            if callee.rpartition(".")[2] not in callees[caller]
        }
    )
    return edges.total(), impossible


def _callees(jdk: Jdk, classes: Iterable[str]) -> dict[str, set[str]]:
    tools = jdk.home / "lib/tools.jar"  # JDK 8 keeps javac there.
    command = [str(jdk.home / "bin/javap"), *SHORT_RUN, "-c", "-p", "-cp", str(tools), *classes]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    callees: dict[str, set[str]] = defaultdict(set)
    holder = method = ""
    for line in listing.splitlines():
        if found := CLASS.match(line):
            holder = found[1]
        elif line == "  static {};":
            method = "<clinit>"
        elif found := METHOD.match(line):
            method = "<init>" if found[1] == holder else found[1]
        elif found := CALL.search(line):
            callees[f"{holder}.{method}"].add(found[1])
    return callees
