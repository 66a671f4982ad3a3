"""How Pyroscope answers when it refuses a series, as a policy for rigs.backend."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from rigs.backend import Reply, Request
from rigs.pushed import Part

STATUSES = {"invalid_argument": 400, "resource_exhausted": 429, "internal": 500}


@dataclass(frozen=True)
class Refusal:
    code: str  # Connect's.
    message: str


SERIES_LIMIT = Refusal("resource_exhausted", "Maximum active series limit exceeded (5/5)")
GROUP_LIMIT = Refusal(
    "resource_exhausted", "limit of 1.0 GiB/day reached for usage group a, next reset at noon"
)
RATE_LIMIT = Refusal("resource_exhausted", "push rate limit (4.0 MiB) exceeded while adding 1 KiB")


def refuse(request: Request, refusal: Refusal, index: int = 0) -> Reply:
    """Only the plain text that OTLP gets says which series it was."""
    status = STATUSES[refusal.code]
    if "/v1development/" not in request.path:
        error = json.dumps({"code": refusal.code, "message": refusal.message})
        return Reply(status, error, {"Content-Type": "application/json"})
    text = (
        f"failed to make a GRPC request: push series with index {index} and id 0 failed: "
        f"{refusal.code}: {refusal.message}\n"
    )
    return Reply(status, text, {"Content-Type": "text/plain; charset=utf-8"})


class Pyroscope:
    """Takes or refuses each series of a request by itself, and answers with the first refusal."""

    def __init__(self, judge: Callable[[Part], Refusal | None]) -> None:
        self.judge = judge
        self.ingested: list[Part] = []
        self.refused: list[Part] = []

    def __call__(self, request: Request) -> Reply:
        errors = []
        for index, part in enumerate(request.parts):
            refusal = self.judge(part)
            (self.refused if refusal else self.ingested).append(part)
            if refusal:
                errors.append(refuse(request, refusal, index))
        return errors[0] if errors else Reply()
