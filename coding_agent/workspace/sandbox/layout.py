"""What a sandboxed command may see and write, whichever program enforces it."""

import os
import pwd
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import HOOKS, SETTINGS_FILES, PathPolicy
from coding_agent.guard.scan import CLOCK_TICK_NS, Scanner, ScanResult
from coding_agent.guard.secrets import HOME_SECRETS
from coding_agent.workspace.running.environment import virtual_environments
from coding_agent.workspace.sandbox.masks import affordable
from coding_agent.workspace.sandbox.trial import ProjectCopy

# The home folder is hidden but for these three groups, and for whatever is on the PATH.
_TOOLCHAINS = """
    .asdf .bun .conda .config/git .config/go .config/mise .config/nvm .deno .dotnet .elan .fnm .gem .ghcup .gitconfig
    .gitignore .gitignore_global .goenv .jdks .jenv .juliaup .local/bin .local/lib .local/pipx .local/share/fnm
    .local/share/hatch .local/share/mise .local/share/pipx .local/share/pnpm .local/share/pypoetry .local/share/uv
    .local/share/virtualenvs .nix-profile .nodenv .nvm .opam .pixi .pyenv .rbenv .rustup .rvm .rye .sdkman
    .tool-versions .venv .venvs .virtualenvs .volta anaconda3 go/bin mambaforge micromamba miniconda3 miniforge3 sdk
    .cache/huggingface/hub .cache/ms-playwright .cache/node .cache/puppeteer .cache/pypoetry/virtualenvs
    Library/Python Library/Caches/pypoetry/virtualenvs Library/Caches/ms-playwright
"""
_PACKAGES = ".cabal .cargo .gradle .hex .ivy2 .julia .m2 .mix .nuget .pub-cache .stack .yarn go/pkg .cache/deno"
_BUILD_CACHES = ".npm .cache/ccache .cache/go-build .cache/pip .cache/pre-commit .cache/uv .cache/yarn"

_LOGINS = """
    .aws/credentials .config/gh/hosts.yml .config/git/config .env .git-credentials .gitconfig .netrc .npmrc .pypirc
    .ssh/id_ed25519 .ssh/id_rsa
"""
_INSTALLATION = ("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private")

MAX_DENIED_PLACES = 1000  # Each is a mount.


@dataclass(frozen=True)
class Layout:
    """Everything else can be read and not written."""

    homes: list[Path]  # Hidden, but for what is listed below.
    open: list[Path]  # The project and the added folders.
    visible: list[Path]
    packages: list[Path]  # Tools need to read these, and like to write there.
    caches: list[Path]  # Tools need to write there, and like what is there already.
    protected: list[Path]  # Read-only, though in an open folder.
    secrets: list[Path]
    git_caches: list[Path] = field(default_factory=list)  # Git LFS writes there even for `git status`.
    copy: ProjectCopy | None = None  # The only folder to write in, where a change is being tested.


def surroundings(paths: PathPolicy) -> Layout:
    """The part of the layout that needs no look through the project."""
    homes = _homes()
    repository = _enclosing_repository(paths.root, homes)
    toolchains = [*_installations(paths, homes), *_in(homes, _TOOLCHAINS.split())]
    visible = [repository, *_git_folders(repository), *toolchains]
    return Layout(
        homes=homes,
        open=_existing(paths.folders),
        visible=[path for path in _existing(visible) if not paths.contains(path) and path not in homes],
        packages=[path for path in _in(homes, _PACKAGES.split()) if not paths.contains(path)],
        caches=[path for path in _in(homes, _BUILD_CACHES.split()) if not paths.contains(path)],
        protected=[],
        secrets=_existing([*paths.private, *map(Path, _SYSTEM_SECRETS), *_in(homes, HOME_SECRETS)]),
    )


class Surveyor:
    """Each answer is of the disk as it is now: a secret may have appeared since the last command."""

    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._scanner = Scanner()

    def layout(self, masked: bool) -> Layout:
        layout, found = surroundings(self._paths), self._scan()
        settings = [self._paths.root / name for name in (*SETTINGS_FILES, *HOOKS)]
        protected = _existing(
            map(real, [*found.repositories, *settings, *self._paths.hook_scripts, *self._unwritable()])
        )
        secrets = affordable(self._hidden(found), layout.open) if masked else []
        secrets += self._paths.denied.unreadable_places() if masked else []
        return replace(
            layout,
            protected=[path for path in protected if self._paths.contains(path)],
            secrets=_existing([*layout.secrets, *map(real, secrets)]),
            git_caches=_existing(
                store / "lfs" for store in [*found.repositories, *layout.visible] if store.name == ".git"
            ),
        )

    def secret_files(self) -> list[Path]:
        """Where to learn the values that must not be shown."""
        found = self._scan()
        configs = [repository / "config" for repository in found.repositories]
        denied = self._paths.denied.unreadable_places()
        return [*self._hidden(found), *denied, *configs, *_in(_homes(), [*HOME_SECRETS, *_LOGINS.split()])]

    def hidden_files(self) -> list[Path]:
        return self._hidden(self._scan())

    def folders_changed(self, since: int) -> list[str]:
        """Those of the project, if it has hidden files that a command could have copied."""
        found = self._scan()
        changed = [folder for folder, when in found.changed.items() if when >= since - CLOCK_TICK_NS]
        hides_files = bool(found.secrets) or self._paths.denied.has_paths
        return [folder for folder in changed if hides_files and self._paths.contains(Path(folder))]

    def _unwritable(self) -> list[Path]:
        places = self._paths.denied.unwritable_places()
        if len(places) > MAX_DENIED_PLACES:
            raise ToolError(
                f"The deny rules match over {MAX_DENIED_PLACES:,} separate files, more than the sandbox can protect. "
                "Ask the user to name their folders instead."
            )
        return places

    def _hidden(self, found: ScanResult) -> list[Path]:
        return [path for path in found.secrets if _is_private(path) and not self._paths.holds_nothing_new(path)]

    def _scan(self) -> ScanResult:
        return self._scanner.scan(_enclosing_repository(self._paths.root, _homes()), *self._paths.folders[1:])


def _homes() -> list[Path]:
    homes = [Path.home()]
    with suppress(KeyError):
        homes.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return [home for home in _existing(map(real, homes)) if home != home.parent]


def _enclosing_repository(root: Path, homes: list[Path]) -> Path:
    """A package in a larger repository needs its git data and its shared dependencies."""
    for folder in (root, *root.parents[:-1]):
        if any(home.is_relative_to(folder) for home in homes):
            break
        if _existing([folder / ".git"]):
            return folder
    return root


def _git_folders(repository: Path) -> list[Path]:
    """A linked work tree or a submodule keeps its data elsewhere, and its `.git` is a file that says where."""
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


def _installations(paths: PathPolicy, homes: list[Path]) -> list[Path]:
    """The programs on the PATH and the interpreters of virtual environments, with their libraries."""
    folders = [Path(entry) for entry in os.get_exec_path() if entry.startswith("/")] + [Path(sys.executable).parent]
    linked = _linked_programs([folder for folder in folders if not paths.contains(folder)], [*homes, Path("/tmp")])
    folders += [program.parent for program in linked if program.parent.name == "bin"]
    environments = [environment / "bin" for environment in virtual_environments(paths.root)]
    pythons = _existing(real(folder / "python") for folder in dict.fromkeys([*folders, *environments]))
    # A link in the project may lead anywhere, so it must lead to an interpreter.
    folders += [path.parent for path in pythons if path.parent.name == "bin" and path.name.startswith("py")]
    prefixes = [folder.parent for folder in folders if folder.name == "bin" and folder.parent.name != ".local"]
    return [*folders, *linked, *(prefix / name for prefix in prefixes for name in _INSTALLATION)]


def _linked_programs(folders: list[Path], hidden: list[Path]) -> list[Path]:
    """Programs that were put on the PATH by a link into a hidden folder."""
    programs: list[Path] = []
    for folder in set(folders) - {Path(name) for name in ("/bin", "/sbin", "/usr/bin", "/usr/sbin")}:
        with suppress(OSError), os.scandir(folder) as entries:
            programs += [real(entry.path) for entry in entries if entry.is_symlink() and entry.is_file()]
    return sorted(program for program in programs if any(map(program.is_relative_to, hidden)))


def _is_private(path: Path) -> bool:
    """A `.pem` file is as often a public certificate, which tests and downloads need."""
    with suppress(OSError):
        if path.suffix == ".pem" and path.is_file():
            with path.open("rb") as file:
                content = file.read(1_000_000)
            return b"PRIVATE KEY" in content or b"-----BEGIN " not in content
    return True


def _in(homes: list[Path], names: Iterable[str]) -> list[Path]:
    return _existing(home / name for name in names for home in homes)


def _existing(paths: Iterable[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if os.access(path, os.F_OK)]


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
