"""OCI bundles for runc, made of the machine's own programs so that no image is needed."""

import json
import os
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rigs.paths import WORKLOADS

# Not all of /usr: debug files that happen to be installed would change the names of frames.
SYSTEM_FOLDERS = ("/usr/bin", "/usr/lib64", f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}")
NAMESPACES = ("pid", "mount", "cgroup", "network", "ipc", "uts")
FIRST_MAPPED_ID = 200_000


class Bundle:
    """A root folder with a writable /tmp, and the content of config.json. It has no capability."""

    def __init__(self, folder: Path, command: Sequence[str], cgroup: str, user: int) -> None:
        self.folder = folder
        self.root = folder / "rootfs"
        self.config: dict[str, Any] = {
            "ociVersion": "1.0.2",
            "root": {"path": "rootfs"},
            "process": {
                "args": list(command),
                "cwd": "/",
                "env": ["PATH=/app:/usr/bin"],
                "user": {"uid": user, "gid": user},
            },
            "mounts": [],
            "linux": {"cgroupsPath": cgroup, "namespaces": [{"type": kind} for kind in NAMESPACES]},
        }
        self.mount("/proc", "proc")
        self.mount("/dev", "tmpfs", "mode=755")
        (self.root / "tmp").mkdir(parents=True)
        (self.root / "tmp").chmod(0o1777)
        for name in ("bin", "lib", "lib64"):
            (self.root / name).symlink_to(f"usr/{name}")

    def mount(self, path: str, kind: str, *options: str, source: Path | None = None) -> None:
        """Takes the place of an earlier mount at that path."""
        mounts = [each for each in self.config["mounts"] if each["destination"] != path]
        new = {"destination": path, "type": kind, "source": str(source or kind), "options": options}
        self.config["mounts"] = [*mounts, new]

    def bind(self, path: str, source: Path, writable: bool = False) -> None:
        self.mount(path, "bind", "rbind", "rw" if writable else "ro", source=source)

    def grant(self, *capabilities: str) -> None:
        """To its root, by names such as CAP_SYS_CHROOT."""
        sets = ("bounding", "effective", "permitted")
        self.config["process"]["capabilities"] = dict.fromkeys(sets, capabilities)

    def add_user_namespace(self) -> None:
        """Its root becomes the machine's user FIRST_MAPPED_ID."""
        ids = [{"containerID": 0, "hostID": FIRST_MAPPED_ID, "size": 65536}]
        self.config["linux"] |= {"uidMappings": ids, "gidMappings": ids}
        self.config["linux"]["namespaces"].append({"type": "user"})
        self.folder.parent.chmod(0o711)  # That user must reach the root folder.
        for path in (self.root, *self.root.rglob("*")):
            os.lchown(path, FIRST_MAPPED_ID, FIRST_MAPPED_ID)


Shape = Callable[[Bundle], object]


def write_bundle(
    folder: Path,
    command: Sequence[str],
    cgroup: str,
    mounts: Mapping[str, Path],
    user: int = 0,
    shape: Shape | None = None,
) -> None:
    """`mounts` maps paths in the container to read-only sources. The workloads are at /app.

    `shape` may change the bundle's files and settings before they are written.
    """
    bundle = Bundle(folder, command, cgroup, user)
    binds = {path: Path(path) for path in SYSTEM_FOLDERS} | {"/app": WORKLOADS, **mounts}
    for path, source in binds.items():
        bundle.bind(path, source)
    if shape:
        shape(bundle)
    (folder / "config.json").write_text(json.dumps(bundle.config))


def with_fuse(bundle: Bundle) -> None:
    """A shape. The collector reads such a container's processes only through a child."""
    number = os.stat("/dev/fuse").st_rdev
    device = {"type": "c", "major": os.major(number), "minor": os.minor(number)}
    bundle.config["linux"]["devices"] = [{"path": "/dev/fuse", **device}]
    bundle.config["linux"]["resources"] = {"devices": [{"allow": True, "access": "rw", **device}]}
    bundle.grant("CAP_SYS_ADMIN")
    (bundle.root / "usr/lib/debug").mkdir(parents=True)
    (bundle.root / "mnt").mkdir()
