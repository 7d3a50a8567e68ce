"""Which files to draft, in which order, and which to try if those prove wrong."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.companions import MAX_READ, companions_of, file_for_tests
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.ranking import Candidates, is_an_argument, named_files, paths_in
from coding_agent.agent.guided.locate.selection import MAX_NAMED, SHOWN_FILES, select_files
from coding_agent.agent.guided.locate.sweeps import Sweep, sweep_by_name, sweep_by_word, sweep_like
from coding_agent.agent.guided.locate.views import is_program
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.validate.losses import is_data
from coding_agent.code.validate.problem import Problem
from coding_agent.core.errors import ToolError

MAX_OPTIONS = 7
MAX_VAGUE_WORDS = 3

_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".txt", ".xml")
_A_FILE = re.compile(r"\b(?:\w*file|s[ck]ript|module|program|tool|page|workflow|action|migration|readme)s?\b", re.I)


@dataclass(frozen=True)
class Plan:
    paths: tuple[str, ...] = ()  # In the order of drafting: what is used comes before what uses it.
    runners_up: tuple[str, ...] = ()  # What to try if the one source file proves to be the wrong one.
    references: tuple[str, ...] = ()  # Files to show beside each draft.
    required: tuple[str, ...] = ()  # Those of `paths` that the request itself asks for.
    finishing: tuple[str, ...] = ()  # Those of `paths` that wait until the rest is settled: documents and new tests.
    remarks: Mapping[str, str] = field(default_factory=dict)  # What the model means to do, by file.
    swept: str = ""  # Text that is to change wherever it stands.
    type_errors: Mapping[str, Problem] = field(default_factory=dict)  # Those that the request asks to fix, by file.


async def make_plan(turn: Turn, candidates: Candidates, exclusions: Exclusions, failure: str = "") -> Plan:
    """`failure` describes a failing test or a crash."""
    if sweep := await _evident_sweep(turn, exclusions):
        return _completed(turn, candidates, exclusions, swept(sweep))
    ranked = editable_files(turn, candidates, exclusions)
    if paths := _evident(turn, candidates, ranked):
        return _completed(turn, candidates, exclusions, Plan(tuple(paths)))
    if ranked and _points_nowhere(turn, candidates):
        return Plan()
    chosen = await select_files(turn, candidates, ranked, failure)
    if sweep := await _sweep_for(turn, chosen.paths, exclusions):
        return _completed(turn, candidates, exclusions, swept(sweep))
    if len(chosen.paths) > MAX_NAMED:
        return Plan(tuple(ranked[:1]), tuple(ranked[1:SHOWN_FILES]))
    plan = Plan(tuple(chosen.paths), remarks=chosen.remarks)
    if set(candidates.named_files).isdisjoint(chosen.paths):
        plan = await _with_pick_or_runners_up(turn, candidates, plan, ranked)
    return _completed(turn, candidates, exclusions, plan)


def swept(sweep: Sweep) -> Plan:
    word, paths = sweep
    return Plan(tuple(paths), swept=word)


async def _evident_sweep(turn: Turn, exclusions: Exclusions) -> Sweep | None:
    intent = turn.intent
    if intent.kind == "everywhere":
        return await sweep_by_word(turn, exclusions)
    if intent.is_sweeping and intent.kind in ("change", "fix", "delete"):
        return await sweep_by_name(turn, exclusions)
    return None


async def _sweep_for(turn: Turn, paths: Sequence[str], exclusions: Exclusions) -> Sweep | None:
    """Where a change is due in many files, the model lists too few of them, or else every file there is."""
    intent = turn.intent
    if len(paths) > MAX_NAMED:
        return await sweep_by_word(turn, exclusions)
    if intent.is_sweeping and intent.kind in ("change", "everywhere", "delete"):
        return await sweep_like(turn, paths, exclusions)
    return None


def _points_nowhere(turn: Turn, candidates: Candidates) -> bool:
    """Whether a few words have nothing in the project or the conversation to refer to. Any file would be a guess."""
    has_a_lead = bool(candidates.units or candidates.named_files or turn.recent.paths or turn.notes)
    is_brief = len(turn.intent.text.split()) <= MAX_VAGUE_WORDS and turn.intent.text.isascii()
    return is_brief and not has_a_lead and not turn.intent.only_adds


def _completed(turn: Turn, candidates: Candidates, exclusions: Exclusions, plan: Plan) -> Plan:
    """With the other files that the request asks for, and those that it only cites."""
    required = [path for path in paths_in(turn.intent.wanted) if _is_to_create(turn, path, candidates, plan.paths)]
    required += companions_of(turn, candidates, [*plan.paths, *required])
    paths = [path for path in dict.fromkeys([*plan.paths, *required]) if path not in exclusions.paths]
    paths = _in_order(turn, paths)
    return replace(
        plan,
        paths=tuple(paths),
        finishing=_finishing(paths, [path for path in plan.paths if path in candidates.files and path not in required]),
        references=tuple(_references(turn, candidates, paths)[:SHOWN_FILES]),
        required=tuple(path for path in paths if path in required),
    )


def _finishing(paths: list[str], chosen: list[str]) -> tuple[str, ...]:
    """An old test that the model has `chosen` may call what changes, so it is drafted with the code."""
    finishing = [path for path in paths if is_docs(path) or (is_test(path) and path not in chosen)]
    return () if finishing == paths else tuple(finishing)


def _references(turn: Turn, candidates: Candidates, paths: list[str]) -> list[str]:
    cited = [path for path in candidates.named_files if path not in paths]
    is_new_code = turn.intent.kind == "unittest" or "create" in turn.intent.edit_kinds
    return _to_build_on(paths, candidates) if is_new_code and not cited else cited


def with_companions(turn: Turn, candidates: Candidates, exclusions: Exclusions, plan: Plan, done: Patch) -> Plan:
    """The plan with the tests and documentation that go with a change which code has made."""
    paths = tuple(path for path in companions_of(turn, candidates, done.changed) if path not in exclusions.paths)
    return replace(plan, paths=(*plan.paths, *paths), required=paths, finishing=paths)


def editable_files(turn: Turn, candidates: Candidates, exclusions: Exclusions) -> list[str]:
    """The likeliest files that may change."""
    for path in filter(is_own_code, candidates.files[:1]):  # Raise if it is not writable: no other may take its place.
        turn.untouched.paths.writable(path)
    files = [path for path in candidates.files[:MAX_READ] if path not in exclusions.paths and turn.may_write(path)]
    return [path for path in files if _may_change(turn, path, candidates)]


def _may_change(turn: Turn, path: str, candidates: Candidates) -> bool:
    """Tests, empty files and data change only if the request names them, or points to that data before all else."""
    intent, is_named = turn.intent, path in candidates.named_files
    try:
        document = turn.untouched.original(path)
    except ToolError:  # It is no text.
        return False
    if is_docs(path) and intent.docs and intent.kind != "docs":
        return False  # It comes as a companion.
    if not document.is_code and not is_docs(path) and is_an_argument(path, intent.text):
        return False
    if is_test(path):
        return is_named and intent.kind != "fix"
    return is_named or _may_change_unnamed(document, intent, candidates)


def _may_change_unnamed(document: Document, intent: Intent, candidates: Candidates) -> bool:
    path = document.path
    if is_data(document):
        return path.endswith(".json") and intent.kind in ("add", "change") and path == candidates.files[0]
    is_a_package_marker = PurePosixPath(path).name == "__init__.py" and not document.tokens
    return bool(document.text.strip()) and not is_a_package_marker


def _evident(turn: Turn, candidates: Candidates, ranked: list[str]) -> list[str]:
    """The files, where the request leaves the model nothing to choose."""
    intent = turn.intent
    if intent.kind == "unittest":
        return [file_for_tests(turn, candidates, list(filter(is_own_code, ranked)))]
    missing = [path for path in paths_in(intent.wanted) if _is_to_create(turn, path, candidates, [])]
    visible = [path for path in ranked if not path.startswith(".") or path in candidates.named_files]
    wants_a_file = missing or (intent.kind == "create" and _A_FILE.search(intent.wanted))
    if len(visible) == 1 and not wants_a_file:  # "Create a class" is no reason to split a project of one file.
        return visible
    if intent.kind == "create":
        is_a_new_project = len(intent.orders) > 2 and not any(map(is_own_code, ranked))
        return [] if is_a_new_project else missing
    return _the_named_file(intent, candidates, ranked)


def _the_named_file(intent: Intent, candidates: Candidates, ranked: list[str]) -> list[str]:
    """The likeliest file, if a request for one change names that and no other."""
    if intent.kind in ("add", "cli", "docs") or len(intent.edit_kinds) > 1:
        return []
    named = {*candidates.named_files, *(unit.path for unit in candidates.named_units)}
    return ranked[:1] if named == set(ranked[:1]) else []


async def _with_pick_or_runners_up(turn: Turn, candidates: Candidates, plan: Plan, ranked: list[str]) -> Plan:
    """The user's pick is final. Without one, the search gives runners-up to the model's choice."""
    if _is_disputed(turn, candidates, plan.paths, ranked) and (picked := await _users_pick(turn, plan.paths, ranked)):
        return replace(plan, paths=(picked,))
    likeliest = dict.fromkeys([*ranked[:1], *filter(is_own_code, ranked[:SHOWN_FILES])])
    runners_up = [path for path in likeliest if path not in plan.paths and not is_docs(path)]
    return replace(plan, runners_up=tuple(runners_up))


def _is_disputed(turn: Turn, candidates: Candidates, paths: Sequence[str], ranked: list[str]) -> bool:
    """Whether the model and the search disagree about a single file. That of the turn before may only rank higher."""
    if len(paths) != 1 or paths[0] not in ranked[1:]:
        return False
    if ranked[0] in candidates.named_files:
        return True
    if turn.intent.has_command_line:  # The program changes in any case.
        return False
    found = [unit.path for unit in candidates.units if unit.path in ranked]
    return paths[0] not in found[:1]


async def _users_pick(turn: Turn, paths: Sequence[str], ranked: list[str]) -> str | None:
    approver = turn.project.approver
    if approver is None:
        return None
    others = [path for path in ranked if not is_docs(path) and not path.startswith(".")]
    options = list(dict.fromkeys([*paths, ranked[0], *others]))[:MAX_OPTIONS]
    picked = await approver.choose("Which file should change?", options)
    return None if picked is None else options[picked]


def _is_to_create(turn: Turn, path: str, candidates: Candidates, planned: Sequence[str]) -> bool:
    """Whether a path that the user typed is a file to make. One for data is more likely what a program writes."""
    if path.endswith(_DATA_SUFFIXES):
        return False
    if turn.intent.kind not in ("create", "add", "cli", "docs", "refactor", "move") or not turn.may_write(path):
        return False
    return not named_files(turn.untouched, [*candidates.files, *planned], path)


def _to_build_on(paths: Sequence[str], candidates: Candidates) -> list[str]:
    """A new file's neighbours in a subfolder, else the likeliest source and data."""
    folders = {PurePosixPath(path).parent for path in paths} - {PurePosixPath()}
    others = [path for path in candidates.files[:MAX_READ] if path not in paths and not is_test(path)]
    neighbours = [path for path in others if PurePosixPath(path).parent in folders]
    useful = [path for path in others if is_own_code(path) or (candidates.units_in(path) and not is_docs(path))]
    return (neighbours or useful)[:2]


def _in_order(turn: Turn, paths: list[str]) -> list[str]:
    def position(path: str) -> tuple[bool, bool, bool, int]:
        document = turn.untouched.original(path)
        uses = sum(PurePosixPath(other).stem in document.text for other in paths if other != path)
        return is_docs(path), is_test(path), is_program(document), uses if document.is_code else 0

    return sorted(paths, key=position)
