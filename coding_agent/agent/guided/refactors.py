"""Changes that code can make exactly: renaming, moving and deleting what the request names."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan, swept
from coding_agent.agent.guided.locate.ranking import named_files, named_units, paths_in
from coding_agent.agent.guided.locate.sweeps import has_in_code, source_with
from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.moving import move_definitions, move_file, without, without_calls
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.references import surely_uses
from coding_agent.code.edit.statements import statements
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.code.rename import rename_symbol
from coding_agent.core.errors import ToolError

_NAME = re.compile(r"[\w$./-]*[\w$]")
_RENAMES = re.compile(r"\b(?:rename|call|to|as|into)\b|->|→", re.IGNORECASE)
_DELETES_MORE = re.compile(r"(?:and|also|then|plus|(?:delete|remove|drop)(?! (?:it|them)\b))\b", re.IGNORECASE)
_AS_A_PLACE = r"\b(?:in|inside|within|from|out of|aus|dans|en) (?:the )?(?:file )?"
# They come with what is to be deleted, and do not narrow it.
_FILLERS = {"all", "call", "calls", "file", "files", "line", "lines", "module", "script", "statement", "statements"}
_TEXT = {"type": "string"}


@dataclass(frozen=True)
class Refactored:
    patch: Patch
    rest: Plan = field(default_factory=Plan)  # What code could not do, such as a call inside another expression.


async def refactor_by_code(turn: Turn, exclusions: Exclusions) -> Refactored | None:
    """None if the whole change takes a model."""
    intent = turn.intent
    if len(set(intent.edit_kinds)) > 1 or exclusions.terms:
        return None
    refactoring = _Refactoring(turn, turn.untouched, exclusions, await turn.untouched.files())
    if intent.kind == "delete":
        return await refactoring.delete()
    if intent.kind == "rename" and (patch := await refactoring.rename()):
        return Refactored(patch)
    if intent.kind == "move" and (patch := await refactoring.move()):
        return Refactored(patch)
    return None


@dataclass(frozen=True)
class _Refactoring:
    turn: Turn
    patch: Patch
    exclusions: Exclusions
    files: list[str]

    async def rename(self) -> Patch | None:
        question = f"{self.turn.intent.text}\n\nGive old_name and new_name, as JSON."
        filled = await self.turn.model.fill(question, {"old_name": _TEXT, "new_name": _TEXT})
        old, new = (self._name_in(str(filled.get(key, ""))) for key in ("old_name", "new_name"))
        if not old or not new or old == new or any(map(_RENAMES.search, self._orders_without(old, new))):
            return None
        if paths_in(old) or paths_in(new):
            return await self._move([old], new)
        return await self._rename(old, new, await self._definition(old))

    async def move(self) -> Patch | None:
        """Asked only for "move" and "to", a small model names the file that the code is in."""
        question = f"{self.turn.intent.text}\n\nGive the names of what to move, and the file to move it to, as JSON."
        filled = await self.turn.model.fill(question, {"names": {"type": "array", "items": _TEXT}, "to": _TEXT})
        quotes = filled.get("names")
        if not isinstance(quotes, list):
            return None
        names = list(dict.fromkeys(self._name_in(str(quote)) for quote in quotes))
        new = self._name_in(str(filled.get("to", "")))
        if not names or not all(names) or not new or new in names or await self._asks_for_more(names, new):
            return None
        return await self._move(names, new)

    def _orders_without(self, *names: str) -> list[str]:
        return [order for order in self.turn.intent.orders if not any(name in order for name in names)]

    async def _asks_for_more(self, subjects: list[str], destination: str = "") -> bool:
        """Whether an order is about other code. A clause of background may have got an order's label too."""
        intent, index = self.turn.intent, self.turn.project.index
        if len(intent.orders) < 2:
            return False
        homes = [unit.path for name in subjects for unit in await index.named(name)]
        known = {PurePosixPath(path).name for path in (*subjects, *homes, destination)}
        if any(PurePosixPath(path).name not in known for path in paths_in(" ".join(intent.orders))):
            return True
        for order in self._orders_without(*subjects):
            if intent.kind == "delete" and _DELETES_MORE.match(order):
                return True
            for word in _NAME.findall(order):
                if await index.named(word):
                    return True
        return False

    async def _move(self, names: list[str], new: str) -> Patch | None:
        """`new` may be only the end of the path that the user gave."""
        typed = [path for path in paths_in(self.turn.intent.wanted) if f"/{path}".endswith(f"/{new}")]
        if len(typed) != 1:
            return None
        if len(names) == 1 and paths_in(names[0]):
            return await self._move_file(names[0], typed[0])
        units = [unit for name in names if (unit := await self._definition(name))]
        return await self._move_definitions(units, typed[0]) if len(units) == len(names) else None

    async def _move_file(self, old: str, new: str) -> Patch | None:
        found = named_files(self.patch, self.files, old)
        if len(found) != 1:
            return None
        if self.turn.intent.kind == "move" and await self._names_code_in(found[0]):
            return None
        return await move_file(self.patch, found[0], _beside(found[0], new))

    async def _names_code_in(self, path: str) -> bool:
        """Then the file may only be where that code is now."""
        named = await named_units(self.turn.project.index, self.turn.intent.wanted)
        return any(unit.path == path and unit.short_name not in path for unit in named)

    async def _move_definitions(self, units: list[Unit], new: str) -> Patch | None:
        homes = [self.patch.document(unit.path) for unit in units]
        if not all(home.is_python or home.is_javascript for home in homes):
            return None
        path = next(iter(named_files(self.patch, self.files, new)), _beside(units[0].path, new))
        return await move_definitions(self.patch, units, path)

    async def delete(self) -> Refactored | None:
        question = f"{self.turn.intent.wanted}\n\nQuote in full what is to be deleted, as JSON."
        quote = str((await self.turn.model.fill(question, {"delete": _TEXT})).get("delete", ""))
        paths = paths_in(quote)
        inside = " ".join(word for word in _NAME.findall(quote) if not paths_in(word))
        name = self._name_in(inside)
        if await self._asks_for_more([name] if name else paths):
            return None
        if name and await self.turn.project.index.named(name) and (unit := await self._definition(name)):
            is_whole = await self._is_whole(f"the whole {unit.kind} {unit.name}", "something inside it")
            return Refactored(await self._delete_definition(unit)) if is_whole else None
        terms = [word for word in inside.split() if set(Query.parse(word).terms) - _FILLERS]
        if len(paths) == 1 and not terms:
            return await self._delete_file(paths[0])
        return await self._delete_calls(terms)

    async def _delete_file(self, said: str) -> Refactored | None:
        """Asked whether a file is to go, a small model says yes. So one that only says where something is stays."""
        wanted = self.turn.intent.wanted
        found = [path for path in named_files(self.patch, self.files, said) if path not in self.exclusions.paths]
        if len(found) != 1 or found[0] not in named_files(self.patch, self.files, wanted):
            return None
        if re.search(rf"{_AS_A_PLACE}\S*{re.escape(PurePosixPath(said).name)}", wanted, re.IGNORECASE):
            return None
        is_whole = await self._is_whole(f"the whole file {found[0]}", "something inside it")
        return Refactored(self.patch.without_file(found[0])) if is_whole else None

    async def _delete_calls(self, terms: list[str]) -> Refactored | None:
        """Code removes every call of a function. Where the request says which calls, the model must pick them."""
        for name in dict.fromkeys([*terms, *(term.removesuffix("s") for term in terms)]):
            documents = readable(self.patch, await source_with(self.turn, name, self.exclusions))
            remains = [self.exclusions.restored(one, without_calls(one, name)) for one in documents]
            if remains == documents or name not in self.turn.intent.wanted:
                continue
            if len(terms) > 1 or not await self._is_whole(f"every {name}", f"only a certain kind of {name}"):
                return Refactored(self.patch, swept((name, [one.path for one in documents])))
            left = [one.path for one in remains if has_in_code(one, name) and not self.exclusions.names]
            return Refactored(self.patch.with_files(*remains), swept((name, left)))
        return None

    async def _is_whole(self, whole: str, part: str) -> bool:
        question = f'{self.turn.intent.text}\n\nWhat does that ask to delete: "{part}" or "{whole}"?'
        return await self.turn.model.choose(question, "asks_to_delete", [part, whole]) == whole

    def _name_in(self, quote: str) -> str:
        """The one name or path in a quote, if the request has it too."""
        names = [name for name in _NAME.findall(quote) if re.search(whole_name(name), self.turn.intent.text)]
        spelled_as_code = [name for name in names if re.search(r"[_./]|.[A-Z]", name)]
        found = spelled_as_code or names
        return found[0] if len(found) == 1 else ""

    async def _definition(self, name: str) -> Unit | None:
        """What defines the name, or holds it where it is a local variable or a field."""
        wanted, index = self.turn.intent.wanted, self.turn.project.index
        units, named = await index.named(name), await named_units(index, wanted)
        if not units:
            lines = ((unit, self.patch.original(unit.path).lines_using(name)) for unit in named)
            return next((unit for unit, used in lines if any(unit.first <= line <= unit.last for line in used)), None)
        files = named_files(self.patch, self.files, wanted)
        meant = [unit for unit in units if unit.path in files or any(owner.contains(unit) for owner in named)]
        options = meant or [unit for unit in units if is_own_code(unit.path)] or units
        places = list(dict.fromkeys(f"{unit.name} in {unit.path}" for unit in options))
        if len(places) > 1:
            raise ToolError(f"`{name}` may be {' or '.join(places[:4])}. Say which.")
        return options[0]

    async def _rename(self, old: str, new: str, unit: Unit | None) -> Patch | None:
        patch = self.patch
        if unit is None:
            users = readable(patch, await source_with(self.turn, old, self.exclusions))
            if not any(user.lines_using(old) for user in users):
                return None
        edit = await rename_symbol(patch.tree, patch.paths, self.turn.project.servers, old, new, unit)
        return patch.including(
            *(one for one in edit.changes if patch.paths.display(one.path) not in self.exclusions.paths)
        )

    async def _delete_definition(self, unit: Unit) -> Patch:
        """With the tests that use it. Any other use stops it."""
        name, home = unit.short_name, self.patch.document(unit.path)
        patch = self.patch.with_files(without(home, home.named(unit.name) or unit))
        for user in await patch.mentioning(name, unit.path):
            lines = user.lines_using(name)
            using = [one for one in statements(user) if any(one.first <= line <= one.last for line in lines)]
            using = [one for one in using if not one.is_import]
            # A method's name may be another type's too, and a group of tests holds more than this function's.
            is_unclear = "." in unit.name or any(re.match("describe|suite|class ", one.code) for one in using)
            if using and (is_unclear or not is_test(user.path)):
                raise ToolError(f"`{name}` is still used at {user.path}:{using[0].first}. Say what should replace it.")
            using = [one for one in using if surely_uses(user, one, unit)]
            patch = patch.with_files(user.spliced(user.removal(one.first, one.last) for one in using))
            patch = await with_imports(patch, user.path)
        return await with_imports(patch, unit.path)


def _beside(path: str, new: str) -> str:
    return new if "/" in new else str(PurePosixPath(path).with_name(new))
