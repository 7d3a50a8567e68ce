"""What we know of the code, in few words, for a model."""

import asyncio
import difflib
import re
from contextlib import suppress

from coding_agent.code.index import Index
from coding_agent.code.lsp import LanguageServers
from coding_agent.code.lsp.server import Problem
from coding_agent.code.members import defining_class
from coding_agent.code.mentions import Source
from coding_agent.code.outline import Unit, outline
from coding_agent.code.rename import rename_symbol
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.code.usages import find_sources, origin_of
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

_PROBLEMS = 4
_ANSWERS = 8
_ATTACHED = 4
_LINE_LENGTH = 160


class CodeInsight:
    def __init__(
        self,
        paths: PathPolicy,
        tree: ProjectTree,
        index: Index,
        servers: LanguageServers,
        budget: Budget,
        diagnostics: bool,
    ) -> None:
        self._paths = paths
        self._tree = tree
        self._index = index
        self._servers = servers
        self._budget = budget
        self._diagnostics = diagnostics

    async def review(self, change: FileChange) -> str:
        """What an edit broke in its file, or nothing."""
        name, before, after = self._paths.display(change.path), _shown(change.before), _shown(change.after)
        if errors := await asyncio.to_thread(new_syntax_errors, name, before, after):
            return f"Syntax error in {name}, {'; '.join(errors[:2])}"
        problems = await self._servers.new_problems(change.path, before, after) if self._diagnostics and after else None
        if not problems:
            return ""
        lines = [_remark(name, problem, after) for problem in problems]
        more = [f"and {len(lines) - _PROBLEMS} more"] if len(lines) > _PROBLEMS else []
        return "\n".join(["New problems:", *lines[:_PROBLEMS], *more])

    async def answer(self, query: str) -> str:
        """The units that a question is about."""
        units = await self._index.search(query, _ANSWERS)
        found = self._fit([_entry(unit) for unit in units]) or "Nothing found. Try other words."
        return f"{found}\n{self._index.notice}".rstrip()

    async def usages(self, symbol: str) -> str:
        """Where a name is defined and used."""
        symbol = "".join(symbol.partition("(")[0].strip("` ").split()[-1:])  # As in "def total(items)".
        name = symbol.replace("::", ".").rpartition(".")[2]
        if not re.fullmatch(r"#?[\w$]+", name):
            raise ToolError("Give the name of one symbol, such as total or Cart.total.")
        units = await self._index.named(symbol)
        sources = await find_sources(self._tree, self._paths, name, units[0].path if len(units) == 1 else None)
        origin = origin_of(name, units[0], sources) if len(units) == 1 else None
        spots = origin and await self._servers.references(origin.spot, [source.file for source in sources])
        others = []
        if spots:  # What the server cannot resolve may be a use too.
            rest = [mention.spot for source in sources for mention in source.mentions if mention.spot not in spots]
            defined = await self._servers.definitions(rest, [source.file for source in sources]) or {}
            others = [spot for spot in defined if defined[spot]]
        uses = [
            f"{source.path}:{spot.line}: {source.file.lines[spot.line - 1].strip()[:_LINE_LENGTH]}"
            for source in sources
            for spot in (mention.spot for mention in source.mentions if mention != origin)
            if spot not in others
        ]
        if not units and not uses:
            return f"No code uses the name {name}."
        definitions = [f"Defined: {_entry(unit)}" for unit in units[:_ANSWERS]]
        return self._fit([*definitions, "Used:" if uses else "Not used.", *dict.fromkeys(uses)])

    def outline(self, file: TextFile) -> str:
        """Each unit's lines and signature. Names stand in for signatures that would not fit."""
        units = self._units(file)
        lines = [f"{' ' * unit.name.count('.')}{unit.first}-{unit.last} {unit.signature}" for unit in units]
        if self._budget.tokens("\n".join(lines)) > self._budget.result:
            lines = [
                f"{unit.first}-{unit.last} {unit.signature if unit.kind == 'window' else unit.name}" for unit in units
            ]
        return self._fit(lines)

    def symbol_lines(self, file: TextFile, symbol: str) -> tuple[int, int]:
        units = [unit for unit in self._units(file) if unit.kind != "window"]
        if found := _only_named(units, symbol):  # A property's getter and setter share a name.
            return found[0].first, found[-1].last
        nearest = difflib.get_close_matches(symbol, {unit.name for unit in units}, n=5, cutoff=0.3)
        advice = f"Nearest: {', '.join(nearest)}." if nearest else "Read it by lines."
        raise ToolError(f"{self._paths.display(file.path)} does not define {symbol}. {advice}")

    async def rename(self, path: str, old: str, new: str) -> Edit:
        """Rename what a file defines, imports or uses under that name."""
        file = TextFile.load(self._paths.readable(path))
        at = next(iter(_only_named(self._units(file), old)), None)
        if at is None:
            at = await self._holder(file, old)
        return await rename_symbol(self._tree, self._paths, self._servers, old, new, at)

    async def attachment(self, task: str) -> str:
        """The code that a task is most likely about: whole while it fits, then only its place."""
        units = await self._index.suggest(task, _ATTACHED)
        parts: list[str] = []
        whole: list[Unit] = []
        for unit in units:
            if any(shown.contains(unit) for shown in whole):
                continue
            with suppress(ToolError):  # The file has just gone.
                code = self._code(unit)
                if self._is_attachable([*parts, code]) and not any(map(unit.contains, whole)):
                    parts.append(code)
                    whole.append(unit)
                elif self._is_attachable([*parts, _entry(unit)]):
                    parts.append(_entry(unit))
        return _attached(parts) if parts else ""

    async def _holder(self, file: TextFile, old: str) -> Unit | None:
        """The unit that holds a variable or field, or None for a name that is defined elsewhere."""
        owner, _, name = old.rpartition(".")
        source = await asyncio.to_thread(Source.read, self._paths.display(file.path), file, name)
        if owners := _only_named(source.units, owner):
            return owners[0]
        own = [m for m in source.mentions if m.role == "local" or defining_class(m, name, source)]
        is_borrowed = any(mention.imported_by or mention.role == "plain" for mention in set(source.mentions) - set(own))
        if (is_borrowed or not own) and await self._index.named(old):
            return None
        for mention in own or source.mentions:
            if around := source.around(mention):
                return around[-1]
        raise ToolError(f"No code in {source.path} uses the name {name}.")

    def _units(self, file: TextFile) -> list[Unit]:
        return outline(self._paths.display(file.path), file.text)

    def _code(self, unit: Unit) -> str:
        lines = TextFile.load(self._paths.readable(unit.path)).lines[unit.first - 1 : unit.last]
        return "\n".join([f"{unit.path}:{unit.first}-{unit.last}", *lines])

    def _is_attachable(self, parts: list[str]) -> bool:
        return self._budget.tokens(_attached(parts)) <= self._budget.retrieved

    def _fit(self, lines: list[str]) -> str:
        room = self._budget.size(self._budget.result - 10)
        kept: list[str] = []
        for line in lines:
            room -= len(line.encode(errors="replace")) + 1
            if room < 0:
                kept.append(f"[{len(lines) - len(kept)} more]")
                break
            kept.append(line)
        return "\n".join(kept)


def _only_named(units: list[Unit], name: str) -> list[Unit]:
    found = [unit for unit in units if unit.name == name] or [unit for unit in units if unit.is_named(name)]
    if len({unit.name for unit in found}) > 1:
        raise ToolError(f"{name} may be {' or '.join(unit.name for unit in found[:_ANSWERS])}. Say which.")
    return found


def _shown(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _remark(path: str, problem: Problem, text: str) -> str:
    """With the line itself, since a model cannot count its way there."""
    message = problem.message.partition("\n")[0][: 2 * _LINE_LENGTH]
    code = "".join(text.split("\n")[problem.line - 1 : problem.line]).strip()[:_LINE_LENGTH]
    return f"{path}:{problem.line}: {message}\n  {code}".rstrip()


def _entry(unit: Unit) -> str:
    owner = f" (in {unit.name.rpartition('.')[0]})" if "." in unit.name else ""
    return f"{unit.path}:{unit.first}-{unit.last} {unit.signature}{owner}"


def _attached(parts: list[str]) -> str:
    return "\n\n".join(["Code that may be relevant:", *parts])
