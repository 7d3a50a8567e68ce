"""What a sandboxed command may see and write, whichever program enforces it."""

import os
import pwd
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import HOOKS, SETTINGS_FILES, PathPolicy
from coding_agent.guard.scan import Scanner, ScanResult
from coding_agent.guard.secrets import HOME_SECRETS
from coding_agent.workspace.running.redaction import secrets_in
from coding_agent.workspace.sandbox import toolchains
from coding_agent.workspace.sandbox.toolchains import existing, logins, places, real
from coding_agent.workspace.sandbox.trial import ProjectCopy

# Besides the home folder: other people's, other disks, and Windows' own under WSL.
_DATA_FOLDERS = ("/home", "/root", "/Users", "/mnt", "/media", "/srv", "/Volumes")
_LOGINS = """
    .aws/credentials .config/gh/hosts.yml .config/git/config .env .git-credentials .gitconfig .netrc .npmrc .pypirc
    .ssh/id_ed25519 .ssh/id_rsa
"""
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private")

MAX_DENIED_PLACES = 1000  # Each is a mount.

_Identity = tuple[str, int]  # A name and an inode, which a file keeps when its folder is moved.

# Each mask is a mount, and bubblewrap reads the table of mounts anew for each.
_MAX_UNEXAMINED = 300
_MAX_MASKS = 2000


@dataclass(frozen=True)
class Layout:
    """Everything else can be read and not written."""

    homes: list[Path]
    hidden: list[Path]  # The homes and the other places for personal files, but for what is listed below.
    open: list[Path]  # The project and the added folders.
    visible: list[Path]
    packages: list[Path]  # Tools need to read these, and like to write there.
    caches: list[Path]  # Tools need to write there, and like what is there already.
    protected: list[Path]  # Read-only, though in an open folder.
    secrets: list[Path]
    git_caches: list[Path] = field(default_factory=list)  # Git LFS writes there even for `git status`.
    copy: ProjectCopy | None = None  # The only folder to write in, where a change is being tested.
    closed_ports: Collection[int] = ()  # The user's servers, where commands share the machine's loopback.


def surroundings(paths: PathPolicy) -> Layout:
    """The part of the layout that needs no look through the project."""
    homes = _homes()
    data_folders = [folder for folder in existing(map(real, _DATA_FOLDERS)) if not paths.contains(folder)]
    hidden = existing([*data_folders, *homes])
    repository = _enclosing_repository(paths.root, homes)
    visible = existing([repository, *_git_folders(repository), *toolchains.readable(paths, homes, hidden)])
    # Tools keep caches in the node_modules that a workspace's packages share.
    shared = existing(folder / "node_modules" for folder in paths.root.parents if folder.is_relative_to(repository))
    packages = [*toolchains.packages(homes), *(folder for folder in shared if not folder.is_symlink())]
    return Layout(
        homes=homes,
        hidden=hidden,
        open=existing(paths.folders),
        visible=[path for path in visible if not paths.contains(path) and path not in hidden],
        packages=[path for path in packages if not paths.contains(path)],
        caches=[path for path in toolchains.caches(homes) if not paths.contains(path)],
        protected=[],
        secrets=existing([*paths.private, *map(Path, _SYSTEM_SECRETS), *places(homes, HOME_SECRETS), *logins()]),
    )


class Surveyor:
    """Each answer is of the disk as it is now: a secret may have appeared since the last command."""

    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._scanner = Scanner()
        self._known: dict[Path, _Identity] = {}

    def layout(self, masked: bool) -> Layout:
        layout, found = surroundings(self._paths), self._scan()
        settings = [self._paths.root / name for name in (*SETTINGS_FILES, *HOOKS)]
        protected = existing(
            map(real, [*found.repositories, *settings, *self._paths.hook_scripts, *self._unwritable()])
        )
        secrets = affordable(self._hidden(found), layout.open) if masked else []
        secrets += self._paths.denied.unreadable_places() if masked else []
        return replace(
            layout,
            protected=[path for path in protected if self._paths.contains(path)],
            secrets=existing([*layout.secrets, *map(real, secrets)]),
            git_caches=existing(
                store / "lfs" for store in [*found.repositories, *layout.visible] if store.name == ".git"
            ),
        )

    def secret_files(self) -> list[Path]:
        """Where to learn the values that must not be shown."""
        found = self._scan()
        configs = [repository / "config" for repository in found.repositories]
        denied = self._paths.denied.unreadable_places()
        in_homes = places(_homes(), [*HOME_SECRETS, *_LOGINS.split()])
        return [*self._hidden(found), *denied, *configs, *in_homes, *logins()]

    def hidden_files(self) -> list[Path]:
        return self._hidden(self._scan())

    def copy_targets(self) -> list[str]:
        """The project's folders, the latest to change first, if it has hidden files that a command could copy."""
        found = self._scan()
        if not found.secrets and not self._paths.denied.has_paths:
            return []
        folders = sorted(found.changed, key=found.changed.__getitem__, reverse=True)
        return [folder for folder in folders if self._paths.contains(Path(folder))]

    def _unwritable(self) -> list[Path]:
        denied = self._paths.denied.unwritable_places()
        if len(denied) > MAX_DENIED_PLACES:
            raise ToolError(
                f"The deny rules match over {MAX_DENIED_PLACES:,} separate files, more than the sandbox can protect. "
                "Ask the user to name their folders instead."
            )
        return denied

    def _hidden(self, found: ScanResult) -> list[Path]:
        return [path for path in found.secrets if _is_private(path) and not self._paths.holds_nothing_new(path)]

    def _scan(self) -> ScanResult:
        found = self._scanner.scan(_enclosing_repository(self._paths.root, _homes()), *self._paths.folders[1:])
        found.secrets += self._moved_out_of_sight(found.secrets)
        return found

    def _moved_out_of_sight(self, found: list[Path]) -> list[Path]:
        """The known secrets that have been moved to where no scan looks, such as node_modules."""
        present = {path: identity for path in (*found, *self._known) if (identity := _identity(path))}
        lost = {identity for path, identity in self._known.items() if path not in present} - set(present.values())
        if lost:
            present |= _find(self._paths.folders, lost)
        self._known = present
        return sorted(present.keys() - set(found))


def _identity(path: Path) -> _Identity | None:
    with suppress(OSError):
        return path.name, path.lstat().st_ino
    return None


def _find(roots: Iterable[Path], wanted: Collection[_Identity]) -> dict[Path, _Identity]:
    names = {name for name, _ in wanted}
    found = {}
    for folder, subfolders, files in chain.from_iterable(map(os.walk, roots)):
        for path in (Path(folder, name) for name in names.intersection([*subfolders, *files])):
            if (identity := _identity(path)) and identity in wanted:
                found[path] = identity
    return found


def _homes() -> list[Path]:
    homes = [Path.home()]
    with suppress(KeyError):
        homes.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return [home for home in existing(map(real, homes)) if home != home.parent]


def _enclosing_repository(root: Path, homes: list[Path]) -> Path:
    """A package in a larger repository needs its git data and its shared dependencies."""
    for folder in (root, *root.parents[:-1]):
        if any(home.is_relative_to(folder) for home in homes):
            break
        if existing([folder / ".git"]):
            return folder
    return root


def _git_folders(repository: Path) -> list[Path]:
    """Return the folders that hold a repository's data.

    A linked work tree or a submodule keeps its data elsewhere, and its `.git` is a file that says where.
    """
    folder = _pointed_at(repository / ".git")
    if folder is None:
        return []
    stores = [path for path in (folder, *folder.parents) if path.name.endswith(".git")]
    # A command can write such a file, so its word alone opens nothing.
    points_back = _pointed_at(folder / "gitdir") == repository / ".git"
    return [store for store in stores if points_back or store.parent in repository.parents]


def _pointed_at(file: Path) -> Path | None:
    with suppress(OSError, ValueError):
        if file.is_file():
            return real(file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip())
    return None


def _is_private(path: Path) -> bool:
    """Return whether a secret file must be hidden.

    A `.pem` file is as often a public certificate, which tests and downloads need.
    """
    with suppress(OSError):
        if path.suffix == ".pem" and path.is_file():
            with path.open("rb") as file:
                content = file.read(1_000_000)
            return b"PRIVATE KEY" in content or b"-----BEGIN " not in content
    return True


def affordable(secrets: list[Path], open_folders: Collection[Path]) -> list[Path]:
    """The places to hide. Where they are many, a file must hold a secret, and the fullest folders go as a whole."""
    if len(secrets) <= _MAX_UNEXAMINED:
        return secrets
    places = {path for path in secrets if path.is_dir() or secrets_in(path)}
    while len(places) > _MAX_MASKS:
        folder = _folder_to_hide(places, open_folders)
        places = {path for path in places if folder not in path.parents} | {folder}
    return sorted(places)


def _folder_to_hide(places: Collection[Path], open_folders: Collection[Path]) -> Path:
    """The deepest one that is enough, or else the fullest."""
    counts = Counter(parent for path in places for parent in path.parents)
    inner = [folder for folder in counts if set(folder.parents) & set(open_folders) and folder not in open_folders]
    if enough := [folder for folder in inner if len(places) - counts[folder] < _MAX_MASKS]:
        return max(enough, key=lambda folder: len(folder.parts))
    fullest = max(inner, key=counts.__getitem__, default=None)
    if fullest is None or counts[fullest] < 2:
        raise ToolError(f"The sandbox cannot hide over {_MAX_MASKS:,} secret files. Start the agent in a subfolder.")
    return fullest
