"""Finding the secrets that a command could print, and taking them out: the defence behind the sandbox."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from coding_agent.core.errors import AgentError, ToolError
from coding_agent.guard.credentials import (
    URL_PASSWORD,
    Credential,
    credentials_in,
    is_long_word,
    is_secret_setting,
    looks_opaque,
    password,
)
from coding_agent.guard.masks import HIDDEN, Secrets
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.secrets import is_secret_path
from coding_agent.workspace.commit import Repository
from coding_agent.workspace.encoding import readable_text
from coding_agent.workspace.text import TextFile

MAX_SECRET_FILE_BYTES = 64_000
MAX_SCANNED_BYTES = 1_000_000
MAX_SCANNED_FILES = 200
MAX_COMMITS = 5000
MAX_OLD_VERSIONS = 200

_SETTING = re.compile(r"""([\w.-]{1,80})["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"']\S*))""")
_GIT_LOGIN = re.compile(r"(?:extraheader|token|pass(?:word)?) *=.*?([^\s\"]+)\"?$", re.IGNORECASE | re.MULTILINE)
_NETRC_LOGIN = re.compile(r"password\s+(\S+)")
_DIFF_HEADER = re.compile(r'diff --(?:git "?(.+?)"? "?([^" ]+)"?|cc (.+))')
_SEARCH_HIT = re.compile(r"([^\s:]{1,300}):(?:([^\s:]{1,300}):)?(?=\S)")  # `path:` or `revision:path:`


def stored_secrets(files: Iterable[Path]) -> set[Credential]:
    """Those in the environment and in these secret files."""
    found = {password(value, f"{name}=") for name, value in os.environ.items() if is_secret_setting(name, value)}
    found.update(_url_passwords("\n".join(os.environ.values())), *map(secrets_in, files))
    return found


def secrets_in(file: Path) -> frozenset[Credential]:
    text = _start_of(file)
    found = _secrets(text, file.name)
    words = [credential.value for credential in found if is_long_word(credential)]
    return found | {Credential(word) for word in words if not _names_something(word, file, text)}


def setting_names(file: Path) -> set[str]:
    return {setting[1] for line in _start_of(file).splitlines() if (setting := _SETTING.search(line[:4000]))}


def scan_files(files: Iterable[str | Path], paths: PathPolicy) -> None:
    """Learn the secrets of files from which a part is about to be shown. Names of anything else are passed over."""
    for name in islice(files, MAX_SCANNED_FILES):
        with suppress(ToolError, OSError):
            path = paths.readable(name)
            if path.stat().st_size <= MAX_SCANNED_BYTES:
                paths.secrets.scan(TextFile.load(path).text, paths.display(path))


def scan_sources(command: str, folder: Path, paths: PathPolicy) -> None:
    """Learn the secrets that a command may print a part of: in the files that it names, and in git's history."""
    words = dict.fromkeys(re.findall(r"[\w./*-]{1,200}", command))
    scan_files([folder / word for word in words], paths)
    for pattern in [word for word in words if word.count("*") == 1 and not word.startswith("/")]:
        with suppress(OSError, ValueError):
            scan_files(folder.glob(pattern), paths)
    if "git" in words:
        paths.secrets.add(_committed_secrets(paths.root))


def scan_hits(output: str, paths: PathPolicy) -> None:
    """Learn the secrets of the files that a search's output names at the start of its lines."""
    hits = map(_SEARCH_HIT.match, output.split("\n"))
    scan_files(dict.fromkeys(hit[1] for hit in hits if hit), paths)


def redact(text: str, secrets: Secrets) -> str:
    """A command's output, fit to be shown. The command may have made a secret file, so those are read again."""
    secrets.refresh()
    return "\n".join(_without_secret_files(secrets.mask(text).split("\n")))


@cache
def _committed_secrets(root: Path) -> frozenset[Credential]:
    """Those in earlier versions of secret files. Once is enough: what is committed later is known from the disk."""
    git, found = Repository(root), set[Credential]()
    with suppress(AgentError):
        listing = ("--objects", "--all", "--reflog", "--indexed-objects", "--missing=allow-any")
        lines = os.fsdecode(git.run("rev-list", *listing, f"--max-count={MAX_COMMITS}").stdout).splitlines()
        versions = [(blob, name) for blob, _, name in (line.partition(" ") for line in lines) if is_secret_path(name)]
        for blob, name in versions[:MAX_OLD_VERSIONS]:
            content = git.run("cat-file", "blob", blob).stdout[:MAX_SECRET_FILE_BYTES]
            found |= _secrets(readable_text(content), Path(name).name)
    return frozenset(found)


def _names_something(word: str, file: Path, text: str) -> bool:
    """Return whether a word is also a name in the project.

    A password for development is often the name of the project or its database, which must stay readable.
    """
    nearby = [file, *file.parent.glob("*"), *file.parent.glob("src/*")]
    return text.lower().count(word.lower()) > 1 or any(word.lower() in str(path).lower() for path in nearby)


def _start_of(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return readable_text(opened.read(MAX_SECRET_FILE_BYTES))
    return ""


@lru_cache(maxsize=8192)
def _secrets(text: str, name: str) -> frozenset[Credential]:
    found = {*_url_passwords(text), *credentials_in(text)}
    if name in ("config", ".gitconfig"):  # Most of git's settings, such as the name of a branch, are no secret.
        return frozenset({*found, *(_after_its_name(login, 1) for login in _GIT_LOGIN.finditer(text))})
    if name.endswith("netrc"):
        found.update(_after_its_name(login, 1) for login in _NETRC_LOGIN.finditer(text))
    if len(text.split()) == 1 and not _SETTING.search(text[:4000]):  # A file that is one password.
        found.add(password(text.strip(), f"{name}:"))
    for line in text.splitlines():
        found.update(_line_secrets(line[:4000].strip()))
    return frozenset(found)


def _line_secrets(line: str) -> Iterator[Credential]:
    if looks_opaque(line) and "=" not in line.rstrip("="):
        yield Credential(line)
    for setting in _SETTING.finditer(line):
        group = setting.lastindex or 0
        value = setting[group]
        if is_secret_setting(setting[1], value):
            yield _after_its_name(setting, group)
        elif looks_opaque(value) and "/" not in value:
            yield Credential(value)


def _url_passwords(text: str) -> list[Credential]:
    return [_after_its_name(login, login.lastindex or 0) for login in URL_PASSWORD.finditer(text)]


def _after_its_name(found: re.Match[str], group: int) -> Credential:
    return password(found[group], found.string[found.start() : found.start(group)])


def _without_secret_files(lines: list[str]) -> Iterator[str]:
    """Hide the lines that come from secret files.

    Git's history holds values that are no longer in any file, so its diffs and hits are told by the file's name.
    """
    hiding = False
    for line in lines:
        if header := _DIFF_HEADER.fullmatch(line[:1000]):
            hiding = any(is_secret_path(name) for name in header.groups() if name)
            yield f"{line}\n{HIDDEN}" if hiding else line
        elif hiding and not re.match(r"commit [0-9a-f]{7}|[0-9a-f]{7,40} |$", line):
            continue
        elif (hit := _SEARCH_HIT.match(line)) and any(is_secret_path(name) for name in hit.groups() if name):
            yield hit[0] + HIDDEN
        else:
            hiding = hiding and not line
            yield line
