"""Keeping a copy at another path from leading back to the project, whose code is not the one under test."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from coding_agent.workspace.running.jobs import Startup
from coding_agent.workspace.sandbox.trial import UnusableCopy

# They find their environment by the project's path, or would install through the copy's links into the real one.
_BOUND_TO_PATH = re.compile(
    r"\b((poetry|pipenv|hatch|pdm|pixi|conda|mamba|micromamba) run|tox|nox|bazel|docker|podman"
    r"|(pip3?|npm|pnpm|yarn|bun|uv) (install|ci|add|sync))(?![\w./-])"
)
_SITE_FOLDERS = ("lib/python*/*-packages", "local/lib/python*/*-packages")
_SHIMMED_PREFIXES = ("versions/*", "installs/python/*")  # Of pyenv, and of asdf and mise.
_USER_SITE_FOLDERS = (".local/lib/python*/site-packages", "Library/Python/*/lib/python/site-packages")
_EDITABLE_FILES = ("*.pth", "*.egg-link", "_*editable*.py")


class Relocation:
    """Puts the copy's path in place of the project's."""

    def __init__(self, root: Path, folder: Path, confined: bool) -> None:
        self._confined = confined  # Whether a sandbox stops writes outside the copy.
        self._root = root
        self._folder = folder
        self._mention = re.compile(rb"(?<![\w.~@*)}-])%s(?![\w.-])" % re.escape(os.fsencode(root)))

    def content(self, content: bytes) -> bytes:
        if os.fsencode(self._root) not in content or b"\0" in content:
            return content
        return self._mention.sub(lambda _: os.fsencode(self._folder), content)

    def startup(self, startup: Startup) -> Startup:
        """The same command, for the copy."""
        self._check(startup.argv[-1], startup.env.get("PATH", ""))
        env = {name: self._text(value) for name, value in startup.env.items()}
        env["UV_NO_SYNC"] = "1"  # Or `uv run` would install the project anew, through the links to its packages.
        return Startup([self._text(word) for word in startup.argv], self._path(startup.folder), env)

    def link_target(self, link: Path) -> Path:
        """What the link's copy must hold to lead to the same place, or to the copy of that place."""
        target = Path(os.path.normpath(link.parent / link.readlink()))
        if target.is_relative_to(self._root):
            return self._path(target)
        resolved = Path(os.path.realpath(link))
        if resolved.is_relative_to(self._root):
            return self._path(resolved)
        if link.name == "node_modules":
            raise UnusableCopy("node_modules is a link out of the project")
        if not self._confined and os.access(resolved, os.W_OK) and not _is_installed(link):
            raise UnusableCopy(f"a write to {link} would be real, since it is a link out of the project")
        return target

    def check_packages(self, folder: Path, links: Sequence[Path]) -> None:
        """Raise if a package in this node_modules needs one of the project's own, as it would get the real one."""
        own = {str(link.relative_to(folder)) for link in links if self._is_own_package(link)}
        if not own:
            return
        for manifest in (*folder.glob("[!.@]*/package.json"), *folder.glob("@*/*/package.json")):
            if manifest.parent not in links and (needed := own & _dependencies(manifest)):
                raise UnusableCopy(f"{manifest.parent} would load the real {min(needed)}")

    def _is_own_package(self, link: Path) -> bool:
        target = Path(os.path.realpath(link))
        return target.is_relative_to(self._root) and "node_modules" not in target.relative_to(self._root).parts

    def _text(self, text: str) -> str:
        return os.fsdecode(self.content(os.fsencode(text)))

    def _path(self, path: Path) -> Path:
        return self._folder / path.relative_to(self._root) if path.is_relative_to(self._root) else path

    def _check(self, command: str, search_path: str) -> None:
        """Raise if something outside the project, which we cannot rewrite, leads back to it."""
        if found := _BOUND_TO_PATH.search(command):
            raise UnusableCopy(f"`{found[0]}` depends on the project's path")
        if (self._root / ".git").is_file():
            raise UnusableCopy("it shares its git data with another work tree")
        for parent in self._root.parents:
            if Path.home().is_relative_to(parent):
                break
            if os.path.lexists(parent / ".git") or os.path.lexists(parent / "node_modules"):
                raise UnusableCopy(f"it is a part of {parent}")
        for file in self._editable_installs(search_path):
            with suppress(OSError):
                if self._mention.search(file.read_bytes()):
                    raise UnusableCopy(f"{file} makes Python import the real project")

    def _editable_installs(self, search_path: str) -> Iterator[Path]:
        """The files that may hold one, in each Python environment that a command could use."""
        sites = [site for pattern in _USER_SITE_FOLDERS for site in Path.home().glob(pattern)]
        for prefix in set(_prefixes(search_path)):
            if not prefix.is_relative_to(self._root):
                sites += [site for pattern in _SITE_FOLDERS for site in prefix.glob(pattern)]
        for site in sites:
            for pattern in _EDITABLE_FILES:
                yield from site.glob(pattern)


def _is_installed(link: Path) -> bool:
    """Whether it is a virtual environment, or a part of one or of node_modules."""
    return "node_modules" in link.parts or any(
        os.access(path / "pyvenv.cfg", os.F_OK) for path in (link, *link.parents)
    )


def _dependencies(manifest: Path) -> set[str]:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        package = json.loads(manifest.read_bytes())
        return {*package.get("dependencies", ()), *package.get("peerDependencies", ())}
    return set()


def _prefixes(search_path: str) -> Iterator[Path]:
    for entry in filter(None, search_path.split(os.pathsep)):
        folder = Path(os.path.realpath(entry))
        yield folder.parent
        for program in ("python3", "pytest"):
            yield Path(os.path.realpath(folder / program)).parent.parent
        if folder.name == "shims":
            for pattern in _SHIMMED_PREFIXES:
                yield from folder.parent.glob(pattern)
