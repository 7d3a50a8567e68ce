"""Where compilers, packages and caches live. Commands need them, though the folders around them are hidden."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.running.environment import virtual_environments

# Each is a place in the home folder, or one that a variable names.
_READ = """
    .asdf .bun .conda .config/git .config/go .config/mise .config/nvm .deno .dotnet .elan .fnm .gem .ghcup .gitconfig
    .gitignore .gitignore_global .goenv .jdks .jenv .juliaup .local/bin .local/lib .local/pipx .local/share/fnm
    .local/share/hatch .local/share/mise .local/share/pipx .local/share/pnpm .local/share/pypoetry .local/share/uv
    .local/share/virtualenvs .nix-profile .nodenv .nvm .opam .pixi .pyenv .rbenv .rustup .rvm .rye .sdkman
    .tool-versions .venv .venvs .virtualenvs .volta anaconda3 go/bin mambaforge micromamba miniconda3 miniforge3 sdk
    .cache/huggingface/hub .cache/ms-playwright .cache/node .cache/puppeteer .cache/pypoetry/virtualenvs
    Library/Python Library/Caches/pypoetry/virtualenvs Library/Caches/ms-playwright Library/pnpm Library/Java
    Library/Android/sdk Android/Sdk /home/linuxbrew/.linuxbrew
    $ANDROID_HOME $ASDF_DATA_DIR $BUN_INSTALL $CONDA_PREFIX $COREPACK_HOME $DOTNET_ROOT $FLUTTER_ROOT $FNM_DIR $GEM_HOME
    $GEM_PATH $GOPATH/bin $GOROOT $HF_HOME/hub $HF_HUB_CACHE $HOMEBREW_PREFIX $JAVA_HOME $MISE_DATA_DIR $NODE_PATH
    $NVM_DIR $OPAMROOT $PIPX_HOME $PLAYWRIGHT_BROWSERS_PATH $PNPM_HOME $PYENV_ROOT $PYTHONPATH $PYTHONUSERBASE/lib
    $RBENV_ROOT $RUSTUP_HOME $SDKMAN_DIR $UV_PYTHON_INSTALL_DIR $UV_TOOL_DIR $VOLTA_HOME $WORKON_HOME $LD_LIBRARY_PATH
"""
_PACKAGES = """
    .cabal .cargo .gradle .hex .ivy2 .julia .m2 .mix .nuget .pub-cache .stack .yarn go/pkg .cache/deno
    $CABAL_DIR $CARGO_HOME $DENO_DIR $GOMODCACHE $GOPATH/pkg $GRADLE_USER_HOME $JULIA_DEPOT_PATH $MIX_HOME
    $NUGET_PACKAGES $PUB_CACHE $STACK_ROOT
"""
CACHE_VARIABLES = ("CARGO_TARGET_DIR", "CCACHE_DIR", "GOCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "npm_config_cache")
_CACHES = ".npm .cache/ccache .cache/go-build .cache/pip .cache/pre-commit .cache/uv .cache/yarn"
_LOGINS = "$CARGO_HOME/credentials $CARGO_HOME/credentials.toml $GRADLE_USER_HOME/gradle.properties"
_XDG_FOLDERS = {".cache/": "$XDG_CACHE_HOME/", ".config/": "$XDG_CONFIG_HOME/", ".local/share/": "$XDG_DATA_HOME/"}

_SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_INSTALLATION = ("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
_SYSTEM_PROGRAMS = frozenset(map(Path, ("/bin", "/sbin", "/usr/bin", "/usr/sbin")))


def readable(paths: PathPolicy, homes: list[Path], hidden: list[Path]) -> list[Path]:
    """What commands only read: toolchains, whatever is on the PATH, and the scripts of the user's skills."""
    skills = [skill for folder in places(homes, _SKILL_FOLDERS) for skill in (folder, *map(real, folder.glob("*/")))]
    return [*_installations(paths, hidden), *places(homes, _READ.split()), *skills]


def packages(homes: list[Path]) -> list[Path]:
    return places(homes, _PACKAGES.split())


def caches(homes: list[Path]) -> list[Path]:
    return places(homes, [*_CACHES.split(), *(f"${name}" for name in CACHE_VARIABLES)])


def logins() -> list[Path]:
    """Those that a moved package folder takes along."""
    return places([], _LOGINS.split())


def places(homes: list[Path], names: Iterable[str]) -> list[Path]:
    """Those that exist, also where the XDG variables have moved them. None opens a whole home folder."""
    found = [place for name in names for spelling in _spellings(name) for place in _expand(spelling, homes)]
    return [place for place in existing(found) if not any(home.is_relative_to(place) for home in homes)]


def link_downloads(folder: Path) -> None:
    """Fill a private cache folder with links to what tools have downloaded, which they could not fetch again."""
    for name in _READ.split():
        if name.startswith(".cache/"):
            for source in places([Path.home()], [name]):
                _link(folder / name.removeprefix(".cache/"), source)


def private_gradle_home(folder: Path, seen_as: Path) -> dict[str, str]:
    """The variables that lead Gradle there. It must write in its home, but can read another's downloads."""
    for home in places([Path.home()], ["$GRADLE_USER_HOME", ".gradle"]):
        for source in home.glob("wrapper/dists/*/*/*"):
            if source.suffix != ".lck":
                _link(folder / source.relative_to(home), source)
        return {"GRADLE_USER_HOME": str(seen_as), "GRADLE_RO_DEP_CACHE": str(home / "caches")}
    return {}


def existing(paths: Iterable[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if os.access(path, os.F_OK)]


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _spellings(name: str) -> Iterator[str]:
    for usual, variable in _XDG_FOLDERS.items():
        if name.startswith(usual):
            yield variable + name.removeprefix(usual)
    yield name


def _expand(name: str, homes: list[Path]) -> list[Path]:
    if not name.startswith("$"):
        return [home / name for home in homes]
    variable, _, rest = name[1:].partition("/")
    folders = os.environ.get(variable, "").split(os.pathsep)
    return [Path(os.path.normpath(folder), rest) for folder in folders if folder.startswith("/")]


def _link(link: Path, source: Path) -> None:
    """Commands can write in that folder, so a link of theirs on the way is not followed."""
    if real(link.parent) == link.parent:
        with suppress(OSError):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)


def _installations(paths: PathPolicy, hidden: list[Path]) -> list[Path]:
    """The programs on the PATH and the interpreters of virtual environments, with their libraries."""
    folders = [Path(entry) for entry in os.get_exec_path() if entry.startswith("/")] + [Path(sys.executable).parent]
    outside = [folder for folder in folders if not paths.contains(folder)]
    linked = _linked_programs(outside, [*hidden, Path("/tmp")])
    folders += map(real, outside)
    folders += [program.parent for program in linked if program.parent.name == "bin"]
    folders += _interpreter_folders([*folders, *(found / "bin" for found in virtual_environments(paths.root))])
    return [*folders, *linked, *(part for folder in folders for part in _installed_beside(folder))]


def _interpreter_folders(folders: list[Path]) -> list[Path]:
    pythons = existing(real(folder / "python") for folder in dict.fromkeys(folders))
    # A link in the project may lead anywhere, so it must lead to an interpreter.
    return [path.parent for path in pythons if path.parent.name == "bin" and path.name.startswith("py")]


def _installed_beside(folder: Path) -> list[Path]:
    if folder.name != "bin" or folder.parent.name == ".local":
        return []
    return [folder.parent / name for name in _INSTALLATION]


def _linked_programs(folders: list[Path], hidden: list[Path]) -> list[Path]:
    """Programs that were put on the PATH by a link into a hidden folder."""
    programs: list[Path] = []
    for folder in set(folders) - _SYSTEM_PROGRAMS:
        with suppress(OSError), os.scandir(folder) as entries:
            programs += [real(entry.path) for entry in entries if entry.is_symlink() and entry.is_file()]
    return sorted(program for program in programs if any(map(program.is_relative_to, hidden)))
