"""Known call chains in a process and in two forks of it: one before `ready`, and one after."""

import multiprocessing
import os
import sys
from collections.abc import Callable

TRAMPOLINES_IN_AN_ARENA = 6000
WAIT_FD, RELEASE_FD = os.pipe()


def leaf(number: int) -> int:
    return number * 7 % 13


def middle() -> int:
    total = 0
    for number in range(100):
        total += leaf(number)
    return total


def serve() -> None:
    while True:
        middle()


def early_worker() -> None:
    os.read(WAIT_FD, 1)
    serve()


def late_worker() -> None:
    serve()


def fork(worker: Callable[[], None]) -> None:
    multiprocessing.get_context("fork").Process(target=worker, daemon=True).start()


def decoy() -> None:
    pass


def main() -> None:
    fork(early_worker)
    # Their trampolines get the addresses at which the fork has put its own.
    for _ in range(TRAMPOLINES_IN_AN_ARENA):
        decoy.__code__ = decoy.__code__.replace()
        decoy()
    print("ready", flush=True)
    sys.stdin.readline()
    os.write(RELEASE_FD, b"!")
    fork(late_worker)
    serve()


main()
