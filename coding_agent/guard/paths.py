"""The one policy on which paths may be read and written."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.guard.deny import DenyRules, forbidden
from coding_agent.guard.masks import Secrets
from coding_agent.guard.secrets import HOME_SECRETS, is_secret_path
from coding_agent.guard.spelling import spelled_as_on_disk

SETTINGS_FILES = (".coding-agent.toml", ".mcp.json")

# What is written here runs outside the sandbox, at the user's next commit.
HOOKS = (".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml")

_DOTENV = re.compile(r"\.env(\.[\w.-]+)?")
_TEMPLATES = ("example", "sample", "template", "dist")

_LOCK_FILES = frozenset(
    {
        "bun.lock", "bun.lockb", "cargo.lock", "composer.lock", "deno.lock", "flake.lock", "gemfile.lock", "go.sum",
        "gradle.lockfile", "mix.lock", "npm-shrinkwrap.json", "package-lock.json", "package.resolved",
        "packages.lock.json", "pdm.lock", "pipfile.lock", "pixi.lock", "pnpm-lock.yaml", "podfile.lock",
        "poetry.lock", "pubspec.lock", "uv.lock", "yarn.lock",
    }
)  # fmt: skip


class Refusal(ToolError):
    """Something that no mode allows."""


class OutsideProject(Refusal):
    """A path in no open folder. The user may open it."""

    def __init__(self, path: str | Path, resolved: Path) -> None:
        super().__init__(f"{path} is outside the project. Use a path relative to the project's root.")
        self.resolved = resolved


class PathPolicy:
    def __init__(
        self, root: Path, extra_dirs: Sequence[Path] = (), deny: Sequence[str] = (), hook_scripts: Sequence[Path] = ()
    ) -> None:
        self.root = root.resolve()
        self.folders = (self.root, *(folder.resolve() for folder in extra_dirs))
        self.denied = DenyRules(deny, lambda: self.folders)
        self.hook_scripts = hook_scripts  # What the user's hooks run, outside the sandbox.
        self.private = _private_places()
        self._private_prefixes = tuple(f"{place}/".lower() for place in self.private)  # macOS ignores case.
        self.secrets = Secrets()  # A file that may be read can still hold values that may not.
        self._written: dict[Path, bytes] = {}
        self._open_files: set[Path] = set()

    def open(self, resolved: Path) -> None:
        """Add a folder to those that are open, or one file. Commands get only the folders."""
        if not resolved.is_dir():
            self._open_files.add(resolved)
        elif not self.contains(resolved):
            self.folders = (*self.folders, resolved)

    def readable(self, path: str | Path) -> Path:
        """The path with its links resolved, if it lies in an open folder and is no secret."""
        resolved = self.resolve(path)
        for place in (resolved, self._as_written(path)):
            if rule := self.denied.reading(place, os.path.isdir(place)):  # noqa: PTH112 (Path.is_dir can raise.)
                raise Refusal(f"{path} is off limits: {forbidden(rule)}.")
        if not self.contains(resolved) and resolved not in self._open_files:
            raise OutsideProject(path, resolved)
        is_secret = self.is_secret(resolved) or self.is_secret(Path(path))
        if is_secret and not _is_environment(resolved) and not self.holds_nothing_new(resolved):
            raise Refusal(f"{path} may hold secrets, so it is off limits. Ask the user if you need something from it.")
        return resolved

    def writable(self, path: str | Path) -> Path:
        """Resolve a path as `readable`, if the file is also not one that another program or the user must maintain."""
        resolved = self.readable(path)
        if rule := self.denied.editing(resolved) or self.denied.editing(self._as_written(path)):
            raise Refusal(f"{path} is read-only: {forbidden(rule)}.")
        for name in (self.display(resolved), self.display(self.root / path)):
            if reason := _why_read_only(Path(name.lower())):
                raise Refusal(f"{path} is read-only: {reason}.")
        return resolved

    def resolve(self, path: str | Path) -> Path:
        """Where a path leads from the project's root, whether or not anything is there."""
        try:
            named = Path(path).expanduser() if str(path).partition("/")[0] == "~" else Path(path)
            resolved = Path(os.path.realpath(self.root / named))
        except (ValueError, OSError) as error:
            raise Refusal(f"{str(path)[:200]!r} is not a valid path ({error}).") from error
        folder = next((folder for folder in self.folders if resolved.is_relative_to(folder)), None)
        return spelled_as_on_disk(resolved, folder) if folder else resolved

    def contains(self, resolved: Path) -> bool:
        return any(resolved.is_relative_to(folder) for folder in self.folders)

    def is_secret(self, path: Path) -> bool:
        """Judge by name, without touching the disk. What a deny rule hides counts too."""
        text = str(path)
        absolute = text if text.startswith("/") else f"{self.root}/{text}"
        if self.denied.has_paths and self.denied.reading(os.path.normpath(absolute)):
            return True
        return is_secret_path(text) or f"{absolute}/".lower().startswith(self._private_prefixes)

    def holds_nothing_new(self, resolved: Path) -> bool:
        """Whether a `.env` file is yet to be made, is a copy of its template, or is just as the model wrote it."""
        if not _DOTENV.fullmatch(resolved.name) or self.is_secret(resolved.parent):
            return False
        if not os.path.lexists(resolved):
            return True
        templates = [resolved.with_name(f"{name}.{end}") for name in (resolved.name, ".env") for end in _TEMPLATES]
        content = _small_file(resolved)
        return content is not None and content in (self._written.get(resolved), *map(_small_file, templates))

    def note_written(self, resolved: Path, content: bytes) -> None:
        if _DOTENV.fullmatch(resolved.name):
            self._written[resolved] = content

    def display(self, path: Path) -> str:
        """Relative to the project where it lies inside, else in full."""
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def _as_written(self, path: str | Path) -> Path:
        return Path(os.path.normpath(self.root / path))


def is_hook(name: str) -> bool:
    return not set(HOOKS).isdisjoint(name.lower().split("/"))


def _private_places() -> tuple[Path, ...]:
    """These matter when the home folder is itself open. They include the agent's own settings and state."""
    places = [Path.home() / name for name in (*HOME_SECRETS, "Library/Application Support/coding-agent")]
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        if folder := os.environ.get(variable):
            places.append(Path(folder, "coding-agent"))
    return tuple(Path(os.path.realpath(place)) for place in places)


def _is_environment(path: Path) -> bool:
    """Return whether a `.env` is a folder, as a virtual environment often is."""
    return path.name == ".env" and os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise.)


def _small_file(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < 100_000:
            return path.read_bytes()
    return None


def _why_read_only(path: Path) -> str:
    if ".git" in path.parts:
        return "it belongs to git"
    if path.name in _LOCK_FILES:
        return "it is a lock file, so change the manifest and run the package manager"
    if path.name in SETTINGS_FILES:
        return "it holds the agent's own settings"
    return ""


def nearby_place(root: Path, wanted: Path) -> Path | None:
    """Return the project's neighbour that is or holds `wanted`, if there is one. Both paths are resolved.

    A neighbour lies beside the project, or elsewhere in the repository around it. The system's folders, the home
    folder and the settings in it never count.
    """
    home = Path(os.path.realpath(Path.home()))
    base = next((folder for folder in _surroundings(root, home) if folder in wanted.parents), None)
    if base is None or base == base.parent:
        return None
    place = base / wanted.relative_to(base).parts[0]
    if home.is_relative_to(place) or root.is_relative_to(place) or place.name == ".git":
        return None
    if base == home and (place.name.startswith(".") or place.name == "Library"):
        return None
    return place if os.path.lexists(place) else None


def _surroundings(root: Path, home: Path) -> list[Path]:
    """The folders from the project's parent up to the root of its repository, nearest first."""
    parents = list(root.parents)
    for depth, folder in enumerate(parents):
        if home.is_relative_to(folder):
            break
        if os.path.lexists(folder / ".git"):
            return parents[: depth + 1]
    return parents[:1]
