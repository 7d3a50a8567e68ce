"""The language servers that we know, and how to find them without running an untrusted project's programs."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.code.grammars import family_of
from coding_agent.core.messages import Json
from coding_agent.workspace.running.environment import PROJECT_BINS


@dataclass(frozen=True)
class Known:
    commands: tuple[str, ...]
    install_hint: str
    builds_project: bool = False  # It runs the project's build scripts.


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    options: Json = field(default_factory=dict)  # Sent with `initialize`.
    settings: Json = field(default_factory=dict)  # Sent when the server asks, by section.


@dataclass(frozen=True)
class ServerStatus:
    language: str
    command: str | None
    install_hint: str


KNOWN = {
    "python": Known(("basedpyright-langserver --stdio", "pyright-langserver --stdio"), "uv tool install basedpyright"),
    "typescript": Known(("tsc --lsp --stdio", "typescript-language-server --stdio"), "npm install -g typescript@7"),
    "go": Known(("gopls",), "go install golang.org/x/tools/gopls@latest"),
    "rust": Known(("rust-analyzer",), "rustup component add rust-analyzer, and run with --trust", builds_project=True),
    "c": Known(("clangd --background-index=false",), "install clangd with your package manager"),
}


def survey(root: Path, files: Iterable[str], trusted: bool) -> list[ServerStatus]:
    """The server, or how to install one, for each language that the project has files in."""
    used = set(map(family_of, files))
    launches = {family: find_launch(family, root, trusted) for family in KNOWN if family in used}
    return [
        ServerStatus(family, launch.argv[0] if launch else None, KNOWN[family].install_hint)
        for family, launch in launches.items()
    ]


def find_launch(family: str, root: Path, trusted: bool) -> Launch | None:
    known = KNOWN.get(family)
    if known is None or (known.builds_project and not trusted):
        return None
    for name, *arguments in map(str.split, known.commands):
        program = _which(name, root, trusted)
        if program and (launch := _launch(name, (program, *arguments), root, trusted)):
            return launch
    return None


def search_path(root: Path, trusted: bool) -> list[str]:
    """The folders where a server, and whatever it starts, may look for programs."""
    if trusted:
        return [*(str(root / folder) for folder in PROJECT_BINS), *os.get_exec_path()]
    folders = [Path(folder) for folder in os.get_exec_path()]
    return [str(folder) for folder in folders if folder.is_absolute() and not folder.resolve().is_relative_to(root)]


def _which(name: str, root: Path, trusted: bool) -> str | None:
    return shutil.which(name, path=os.pathsep.join(search_path(root, trusted)))


def _launch(name: str, argv: tuple[str, ...], root: Path, trusted: bool) -> Launch | None:
    if name == "tsc":
        return _native_typescript(argv)
    if name == "typescript-language-server":
        return _typescript(argv, root, trusted)
    return _python(argv, root, trusted) if "pyright" in name else Launch(argv)


def _python(argv: tuple[str, ...], root: Path, trusted: bool) -> Launch:
    """Left alone, the server would run the project's interpreter. Its packages can be read without that."""
    analysis: Json = {"typeCheckingMode": "standard", "diagnosticMode": "openFilesOnly", "autoSearchPaths": True}
    if not trusted:
        analysis["extraPaths"] = [str(folder) for folder in root.glob("*venv/lib/python*/site-packages")]
    python = {"pythonPath": _which("python3", root, trusted) or "python3", "analysis": analysis}
    return Launch(argv, settings={"python": python, "basedpyright": {"analysis": analysis}})


def _native_typescript(argv: tuple[str, ...]) -> Launch | None:
    """Return how to start TypeScript's compiler as a server.

    From version 7, the compiler is its own language server, and has no tsserver.js.
    """
    package = Path(argv[0]).resolve().parent.parent
    if package.name != "typescript" or (package / "lib/tsserver.js").is_file():
        return None
    settings = {"disableAutomaticTypeAcquisition": True, "preferences": {"useAliasesForRenames": False}}
    return Launch(argv, settings=dict.fromkeys(("typescript", "javascript", "js/ts"), settings))


def _typescript(argv: tuple[str, ...], root: Path, trusted: bool) -> Launch | None:
    """Left alone, the server would run the project's copy of TypeScript."""
    folders = [root / "node_modules"] if trusted else []
    for program in filter(None, (argv[0], _which("tsc", root, trusted))):
        folders += [folder for folder in Path(program).resolve().parents if folder.name == "node_modules"]
    compiler = next((path for folder in folders if (path := folder / "typescript/lib/tsserver.js").is_file()), None)
    options = {
        "tsserver": {"path": str(compiler), "useSyntaxServer": "never"},
        "disableAutomaticTypingAcquisition": True,  # It would download.
        "preferences": {"providePrefixAndSuffixTextForRename": False},  # Rename exports too, and make no aliases.
    }
    return Launch(argv, options) if compiler else None
