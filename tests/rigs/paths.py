"""Where the build and the downloaded tools are. The Makefile exports both variables."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / os.environ.get("JPROF_BUILD", "build")
CACHE = Path(os.environ.get("JPROF_CACHE", "/var/cache/jprof-bpf"))

JPROF_BPF = BUILD / "jprof-bpf"
WORKLOADS = BUILD / "workloads"
TWO_EVENTS_JPROF_BPF = BUILD / "two-events/jprof-bpf"  # With the event of tests/events/.
