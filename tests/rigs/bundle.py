"""OCI bundles for runc, made of the machine's own programs so that no image is needed."""

import json
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from rigs.paths import WORKLOADS

# Not all of /usr: debug files that happen to be installed would change the names of frames.
SYSTEM_FOLDERS = ("/usr/bin", "/usr/lib64", f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}")
NAMESPACES = ("pid", "mount", "cgroup", "network", "ipc", "uts")


def write_bundle(
    folder: Path,
    command: Sequence[str],
    cgroup: str,
    mounts: Mapping[str, Path],
    user: int = 0,
) -> None:
    """`mounts` maps paths in the container to read-only sources. The workloads are at /app."""
    _make_rootfs(folder / "rootfs")
    binds = {path: Path(path) for path in SYSTEM_FOLDERS} | {"/app": WORKLOADS, **mounts}
    config = {
        "ociVersion": "1.0.2",
        "root": {"path": "rootfs"},
        "process": {
            "args": list(command),
            "cwd": "/",
            "env": ["PATH=/app:/usr/bin"],
            "user": {"uid": user, "gid": user},
        },
        "mounts": [
            {"destination": "/proc", "type": "proc", "source": "proc"},
            {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
            *(_read_only_bind(path, source) for path, source in binds.items()),
        ],
        "linux": {"cgroupsPath": cgroup, "namespaces": [{"type": kind} for kind in NAMESPACES]},
    }
    (folder / "config.json").write_text(json.dumps(config))


def _make_rootfs(root: Path) -> None:
    (root / "tmp").mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    for name in ("bin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")


def _read_only_bind(path: str, source: Path) -> dict[str, object]:
    return {"destination": path, "type": "bind", "source": str(source), "options": ["rbind", "ro"]}
