"""The sandbox on Linux."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from coding_agent.workspace.sandbox.layout import Layout
from coding_agent.workspace.sandbox.stand_ins import STAND_IN
from coding_agent.workspace.sandbox.toolchains import places, private_gradle_home, real
from coding_agent.workspace.sandbox.trial import ProjectCopy

# A socket can be used through a read-only mount, so the folders where services keep theirs are emptied.
_SOCKET_FOLDERS = """
    /run /var/run /var/tmp /var/snap /var/lib/lxd /var/lib/incus /nix/var/nix/daemon-socket /mnt/wslg /mnt/wsl
"""
_STILL_NEEDED = ("/run/current-system", "/run/opengl-driver")  # NixOS keeps its programs there.
_SOCKET_TABLE = Path("/proc/net/unix")

_Mount = tuple[Path, list[str]]  # A place, and the options that come before it.


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    scratch: Path
    overlays: bool  # Whether commands may write to package caches, in a layer that is thrown away.

    def command(self, layout: Layout, network: bool, read_only: bool) -> list[str]:
        emptied = [*dict.fromkeys(filter(Path.is_dir, map(real, _SOCKET_FOLDERS.split()))), *layout.hidden]
        mounts = [
            *((folder, ["--tmpfs"]) for folder in emptied),
            (Path("/tmp"), ["--bind", self._private("tmp")]),
            *self._caches(layout),
            *_toolchains(layout, hidden=[*emptied, Path("/tmp")], are_packages_mounted=self.overlays),
            *self._project(layout, read_only),
            *self._masks(layout.secrets),
            *((path, ["--ro-bind", os.devnull]) for path in _stray_sockets(layout, hidden=[*emptied, Path("/tmp")])),
        ]
        sealed = [folder for folder in layout.hidden if folder not in layout.open]
        mounts.sort(key=lambda mount: len(mount[0].parts))  # A folder is mounted before what lies in it.
        return [
            *(self.program, "--unshare-all", *(["--share-net"] if network else [])),
            *("--die-with-parent", "--new-session", "--cap-drop", "ALL", "--ro-bind", "/", "/"),
            *("--dev", "/dev", "--proc", "/proc"),
            *(word for place, options in mounts for word in (*options, str(place))),
            *(word for folder in sealed for word in ("--remount-ro", str(folder))),
            "--",
        ]

    def variables(self) -> dict[str, str]:
        if self.overlays:
            return {"TMPDIR": "/tmp"}
        return {"TMPDIR": "/tmp", **private_gradle_home(self.scratch / "tmp/.gradle", Path("/tmp/.gradle"))}

    def _project(self, layout: Layout, read_only: bool) -> list[_Mount]:
        bind = "--ro-bind" if read_only or layout.copy else "--bind"
        mounts = {folder: [bind, str(folder)] for folder in layout.open}
        mounts |= {path: ["--ro-bind", str(path)] for path in layout.protected}
        mounts |= {path: self._disposable(path) if self.overlays else ["--tmpfs"] for path in layout.git_caches}
        if copy := layout.copy:  # Nothing in a copy needs protecting.
            mounts = {path: options for path, options in mounts.items() if not path.is_relative_to(copy.root)}
            mounts |= self._copy(copy)
        return list(mounts.items())

    def _copy(self, copy: ProjectCopy) -> dict[Path, list[str]]:
        if copy.kind == "overlay":
            work = copy.folder.with_name("work")
            return {copy.root: ["--overlay-src", str(copy.root), "--overlay", str(copy.folder), str(work)]}
        borrowed = {place: ["--ro-bind", str(source)] for place, source in copy.borrowed.items()}
        return {copy.root: ["--bind", str(copy.folder)], **borrowed}

    def _disposable(self, path: Path) -> list[str]:
        can_overlay = self.overlays and path.is_dir()
        return ["--overlay-src", str(path), "--tmp-overlay"] if can_overlay else ["--ro-bind", str(path)]

    def _caches(self, layout: Layout) -> list[_Mount]:
        """Where tools may write, at no cost to the user's own caches."""
        homes = [home for home in layout.homes if home not in layout.open]
        private = {home / name: name for home in homes for name in (".cache", ".npm")}
        private |= dict.fromkeys(places(layout.homes, ["$XDG_CACHE_HOME"]), ".cache")
        if not self.overlays:
            private |= {path: f"cache-{quote(str(path), safe='')}" for path in layout.caches}
        mounts: list[_Mount] = [(path, ["--bind", self._private(name)]) for path, name in private.items()]
        if self.overlays:
            mounts += [(path, self._disposable(path)) for path in dict.fromkeys([*layout.packages, *layout.caches])]
        return mounts

    def _masks(self, secrets: list[Path]) -> list[_Mount]:
        stand_in = self.scratch / "hidden"
        if not stand_in.exists():
            stand_in.write_bytes(STAND_IN)
        folders = {path for path in secrets if path.is_dir()}
        return [
            (path, ["--ro-bind", self._private("empty") if path in folders else str(stand_in)])
            for path in secrets
            if folders.isdisjoint(path.parents) and not path.is_symlink()
        ]

    def _private(self, name: str) -> str:
        folder = self.scratch / name
        folder.mkdir(exist_ok=True)
        return str(folder)


def _toolchains(layout: Layout, hidden: list[Path], are_packages_mounted: bool) -> list[_Mount]:
    """Bring back, read-only, what commands need from the hidden folders."""
    shown = dict.fromkeys([*layout.visible, *layout.packages, real("/etc/resolv.conf"), *map(Path, _STILL_NEEDED)])
    mounted = layout.packages if are_packages_mounted else []
    covers = {*hidden, *shown}
    needed = [path for path in shown if _nearest(path, covers) in hidden and path not in mounted]
    return [(path, ["--ro-bind-try", str(path)]) for path in needed]


def _stray_sockets(layout: Layout, hidden: list[Path]) -> list[Path]:
    """Those of the user's services that lie where a command could still connect to them."""
    rows: list[list[str]] = []
    with suppress(OSError):
        rows = [row.split(maxsplit=7) for row in os.fsdecode(_SOCKET_TABLE.read_bytes()).splitlines()]
    bound = {real(name) for name in {row[-1] for row in rows if row[-1].startswith("/")}}
    out_of_reach = {*hidden, *layout.open, *layout.secrets, Path("/dev")}
    covers = {*out_of_reach, *layout.visible, *layout.packages}
    reachable = [path for path in bound if _nearest(path, covers) not in out_of_reach]
    return [path for path in reachable if os.access(path, os.W_OK) and path.is_socket()]


def _nearest(path: Path, folders: set[Path]) -> Path | None:
    """Of the mounts above a path, the innermost decides what a command finds there."""
    return next((parent for parent in path.parents if parent in folders), None)
