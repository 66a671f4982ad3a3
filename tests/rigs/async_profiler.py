"""async-profiler, attached to a JVM that rigs.applications started."""

from rigs.applications import ASYNC_PROFILER_INSIDE
from rigs.container import Container
from rigs.node import Node
from rigs.report import Stack, Stacks

OUTPUT = "tmp/async-profiler.folded"
SIGNAL_DELIVERY = ("arch_do_signal_or_restart_[k]", "__do_sys_rt_sigreturn_[k]")


def is_its_work(stack: Stack) -> bool:
    """Of a stack that jprof-bpf took. async-profiler does its work in a signal handler."""
    return any(frame.endswith("::signalHandler") or frame in SIGNAL_DELIVERY for frame in stack)


class AsyncProfiler:
    """Samples from when it is made: CPU time at `hz`, or else wall-clock time at its defaults."""

    def __init__(self, node: Node, jvm: Container, hz: int | None = None) -> None:
        self._node = node
        self._jvm = jvm
        self._tell(f"start,event=cpu,interval={10**9 // hz}" if hz else "start,event=wall")

    def stop(self) -> Stacks:
        self._tell(f"stop,collapsed,dot,norm,file=/{OUTPUT}")
        return Stacks.parse((self._jvm.root / OUTPUT).read_text())

    def _tell(self, command: str) -> None:
        load = ("load", ASYNC_PROFILER_INSIDE, "true", command)
        self._node.run("jattach", self._jvm.pid, *load).check_returncode()
