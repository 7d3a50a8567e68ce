"""What a model would otherwise spend its first calls on finding out. Each fact is one short line."""

import json
import platform
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import commonpath, dirname

from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.languages import language_for
from coding_agent.core.errors import ToolError
from coding_agent.core.settings import SandboxSetting
from coding_agent.tools.pages import fitting, printable
from coding_agent.workspace.running.environment import project_bins
from coding_agent.workspace.text import TextFile

_LAYOUT_BYTES = 220
_CHANGES_BYTES = 100
_SCRIPTS_BYTES = 50
_STATUS_LINE = re.compile(r"^([ MTADRCU?]{2}) (.+)$", re.MULTILINE)
_BRANCH = re.compile(r"^## (?:No commits yet on )?(.+?)(?:\.\.\..*)?$", re.MULTILINE)
_UNFINISHED = {"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"}
_SANDBOXES = {"on": "sandboxed commands, no internet", "network": "sandboxed commands", "off": ""}


def layout(files: Sequence[str]) -> str:
    """The top of the project: source, then tests, then the rest. A folder comes with its number of files."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for name in files:
        if not name.startswith("."):
            groups[name.partition("/")[0]].append(name)

    def rank(members: list[str]) -> tuple[int, bool, bool]:
        return -sum(map(is_own_code, members[:500])), not is_test(members[0]), "/" not in members[0]

    names = [
        f"{_shared_folder(members)}/ ({len(members)})" if members[1:] else members[0]
        for members in sorted(groups.values(), key=rank)
    ]
    return _listed(names, _LAYOUT_BYTES) or "empty"


def _shared_folder(names: list[str]) -> str:
    sources = [name for name in names[:500] if is_own_code(name)]
    return commonpath([dirname(name) for name in sources or names])


def scripts(root: Path) -> str:
    """The names that `npm run` takes."""
    with suppress(ToolError, ValueError, LookupError, TypeError):
        return _listed([*map(str, json.loads(TextFile.load(root / "package.json").text)["scripts"])], _SCRIPTS_BYTES)
    return ""


def languages(files: Sequence[str]) -> str:
    counts = Counter(language.name for language in map(language_for, files[:5000]) if language)
    return ", ".join(name for name, count in counts.most_common(3) if count * 20 >= counts.total())


def git_state(status: str, repository: Path) -> str:
    """From the output of `git status --short --branch`. Conflicts come first."""
    if not (branch := _BRANCH.search(status)):
        return ""
    changes = sorted(_STATUS_LINE.findall(status), key=lambda change: ("U" not in change[0], change[0] == "??"))
    under_way = {f"{word} under way" for name, word in _UNFINISHED.items() if (repository / ".git" / name).exists()}
    changed = _listed([f"{code.strip()} {name}" for code, name in changes], _CHANGES_BYTES)
    return "; ".join([f"on {printable(branch[1])[:60]}", *under_way, changed or "clean"])


def environment(root: Path, sandbox: SandboxSetting) -> str:
    own = [printable(str(folder.relative_to(root))) for folder in project_bins(root, root)]
    parts = [platform.system(), _SANDBOXES[sandbox], f"{' and '.join(own)} on PATH" if own else ""]
    return "; ".join(filter(None, parts))


def _listed(names: list[str], room: int) -> str:
    shown = fitting(map(printable, names), room)
    if len(shown) < len(names):
        shown.append(f"{len(names) - len(shown)} more")
    return ", ".join(shown)
