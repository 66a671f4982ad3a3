"""Reading a report folder."""

import base64
import gzip
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

Stack = tuple[str, ...]

TRUNCATED = "[truncated]"


@dataclass(frozen=True, repr=False)
class Stacks:
    """Weights by stack. A stack is a folded line's frames, the process name first."""

    counts: Counter[Stack]

    @classmethod
    def parse(cls, folded: str) -> Self:
        counts: Counter[Stack] = Counter()
        for line in folded.splitlines():
            frames, count = line.rsplit(" ", 1)
            counts[tuple(frames.split(";"))] += int(count)
        return cls(counts)

    @property
    def samples(self) -> int:
        return self.counts.total()

    @property
    def frames(self) -> set[str]:
        return {frame for stack in self.counts for frame in stack}

    def where(self, predicate: Callable[[Stack], object]) -> "Stacks":
        return Stacks(Counter({stack: n for stack, n in self.counts.items() if predicate(stack)}))

    def through(self, *chain: str) -> "Stacks":
        """Those in which these frames follow each other with nothing between."""
        wanted = f";{';'.join(chain)};"
        return self.where(lambda stack: wanted in f";{';'.join(stack)};")

    def whole(self) -> "Stacks":
        return self.where(lambda stack: TRUNCATED not in stack)

    def of_thread(self, name_prefix: str) -> "Stacks":
        """Needs --threads."""
        return self.where(lambda stack: stack[1].startswith(f"[{name_prefix}"))

    def commonest(self) -> str:
        """For the message of a failed assertion."""
        lines = [f"{n} {';'.join(stack)[-600:]}" for stack, n in self.counts.most_common(5)]
        return "\n".join([f"{self.samples} samples", *lines])


@dataclass(frozen=True, repr=False)
class Profile:
    summary: dict[str, Any]
    events: dict[str, Stacks]

    @property
    def stacks(self) -> Stacks:
        """The CPU's."""
        return self.events.get("cpu", Stacks(Counter()))


class Report:
    """All is read at once, so a report outlives its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary: dict[str, Any] = json.loads((folder / "summary.json").read_text())
        self.profiles = [self._read_profile(entry) for entry in self.summary["profiles"]]

    def _read_profile(self, entry: dict[str, Any]) -> Profile:
        events = {
            event: Stacks.parse((self.folder / part["files"]["folded"]).read_text("utf-8"))
            for event, part in entry.get("events", {"cpu": entry}).items()
        }
        return Profile(entry, events)

    @property
    def container_ids(self) -> set[str]:
        return {profile.summary["container_id"] for profile in self.profiles} - {None}

    def profile(self, container_id: str) -> Profile:
        found = [each for each in self.profiles if each.summary["container_id"] == container_id]
        if len(found) != 1:
            raise LookupError(f"{len(found)} profiles of {container_id} in {self.summary}")
        return found[0]

    def graph_data(self, profile: Profile, event: str = "cpu") -> str:
        """The call tree in a profile's page, unpacked just enough to search it for frame names."""
        page = (self.folder / profile.summary["files"]["html"]).read_text("utf-8")
        [packed] = re.findall(f'id="samples-{event}"[^>]*>([^<]*)<', page)
        return gzip.decompress(base64.b64decode(packed)).decode(errors="replace")
