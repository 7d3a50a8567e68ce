"""The sandbox on Linux."""

from dataclasses import dataclass
from pathlib import Path

from coding_agent.workspace.sandbox.layout import Layout, real
from coding_agent.workspace.sandbox.masks import STAND_IN
from coding_agent.workspace.sandbox.trial import ProjectCopy

# A socket can be used through a read-only mount, so the folders where services keep theirs are emptied.
_SOCKET_FOLDERS = """
    /run /var/run /var/tmp /var/snap /var/lib/lxd /var/lib/incus /nix/var/nix/daemon-socket /mnt/wslg /mnt/wsl
"""
_STILL_NEEDED = ("/run/current-system", "/run/opengl-driver")  # NixOS keeps its programs there.

_Mount = tuple[Path, list[str]]  # A place, and the options that come before it.


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    scratch: Path
    overlays: bool  # Whether commands may write to package caches, in a layer that is thrown away.

    def command(self, layout: Layout, network: bool, read_only: bool) -> list[str]:
        emptied = [*dict.fromkeys(filter(Path.is_dir, map(real, _SOCKET_FOLDERS.split()))), *layout.homes]
        mounts = [
            *((folder, ["--tmpfs"]) for folder in emptied),
            (Path("/tmp"), ["--bind", self._private("tmp")]),
            *self._toolchains(layout, hidden=[*emptied, Path("/tmp")]),
            *self._project(layout, read_only),
            *self._masks(layout.secrets),
        ]
        mounts.sort(key=lambda mount: len(mount[0].parts))  # A folder is mounted before what lies in it.
        return [
            *(self.program, "--unshare-all", *(["--share-net"] if network else [])),
            *("--die-with-parent", "--new-session", "--cap-drop", "ALL", "--ro-bind", "/", "/"),
            *("--dev", "/dev", "--proc", "/proc"),
            *(word for place, options in mounts for word in (*options, str(place))),
            *(word for home in layout.homes if home not in layout.open for word in ("--remount-ro", str(home))),
            "--",
        ]

    def variables(self) -> dict[str, str]:
        return {"TMPDIR": "/tmp"}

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

    def _toolchains(self, layout: Layout, hidden: list[Path]) -> list[_Mount]:
        mounts: list[_Mount] = [
            (home / name, ["--bind", self._private(name)])
            for home in layout.homes
            for name in (".cache", ".npm")
            if home not in layout.open
        ]
        cached = [*layout.packages, *layout.caches] if self.overlays else []
        mounts += [(path, self._disposable(path)) for path in cached]
        shown = [*layout.visible, *layout.packages, real("/etc/resolv.conf"), *map(Path, _STILL_NEEDED)]
        for path in dict.fromkeys(shown):
            is_hidden = any(folder in path.parents for folder in hidden)
            if is_hidden and path not in cached and not any(parent in shown for parent in path.parents):
                mounts.append((path, ["--ro-bind-try", str(path)]))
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
