"""Which files to draft. The model sees the likeliest code and names some, and the others are the runners-up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from coding_agent.agent.guided.exclusions import Exclusions
from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate import Candidates, functions_named_in, named_files, paths_in
from coding_agent.agent.guided.sweeps import Sweep, sweep_by_word, sweep_like
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.views import is_program, listing, previews, readable
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import family_of, language_of
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.index.words import words
from coding_agent.code.languages import filled, language_for
from coding_agent.code.validate.losses import is_data
from coding_agent.code.validate.problem import Problem
from coding_agent.core.errors import ToolError

SHOWN_FILES = 3
MAX_NAMED = 4
MAX_VAGUE_WORDS = 3
MAX_READ = 30
MAX_NEAR = 8
MAX_SENTENCE_TOKENS = 60
MAX_PATH_TOKENS = 20

_SENTENCE_ENDS = ("\n", ". ", " but ", " leaving ", " except ", " without ")  # After these come the files that stay.
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".txt", ".xml")
_MANIFESTS = ("package.json", "tsconfig.json", "pyproject.toml", "Cargo.toml", "go.mod")
_A_FILE = re.compile(r"\b(?:\w*file|s[ck]ript|module|program|tool|page|workflow|action|migration|readme)s?\b", re.I)
_NEXT_FILE = re.compile(r",? (?:and|then|also) (?=(?:\w+ ){0,3}`[\w./-]+\.\w+`)")
_REMARK = re.compile(r"`(?P<path>[\w./-]+)`(?: file)? to (?P<action>.*[^\s.,])")
_NUMBERED = re.compile(r"(?P<start>.*/V?)(?P<number>\d+)(?P<end>_[^/]*)")


@dataclass(frozen=True)
class Plan:
    paths: tuple[str, ...] = ()  # In the order of drafting: what is used comes before what uses it.
    runners_up: tuple[str, ...] = ()  # What to try if the one source file proves to be the wrong one.
    references: tuple[str, ...] = ()  # Files to show beside each draft.
    required: tuple[str, ...] = ()  # Those of `paths` that the request itself asks for.
    for_the_docs: Mapping[str, str] = field(default_factory=dict)  # Orders that are for a document, with its path.
    remarks: Mapping[str, str] = field(default_factory=dict)  # What the model means to do, by file.
    swept: str = ""  # Text that is to change wherever it stands.
    type_errors: Mapping[str, Problem] = field(default_factory=dict)  # Those that the request asks to fix, by file.


async def make_plan(turn: Turn, candidates: Candidates, exclusions: Exclusions, evidence: str = "") -> Plan:
    """`evidence` is the output of a failing test."""
    if turn.intent.kind == "everywhere" and (sweep := await sweep_by_word(turn, exclusions)):
        return _completed(turn, candidates, exclusions, swept(sweep))
    ranked = editable_files(turn, candidates, exclusions)
    if paths := _evident(turn, candidates, ranked):
        return _completed(turn, candidates, exclusions, Plan(tuple(paths)))
    if ranked and _points_nowhere(turn, candidates):
        return Plan()
    chosen = await _ask(turn, candidates, ranked, evidence)
    if sweep := await _sweep_for(turn, chosen.paths, exclusions):
        return _completed(turn, candidates, exclusions, swept(sweep))
    if len(chosen.paths) > MAX_NAMED:
        return Plan(tuple(ranked[:1]), tuple(ranked[1:SHOWN_FILES]))
    if set(candidates.named_files).isdisjoint(chosen.paths):
        paths = await _settle_with_the_user(turn, list(chosen.paths), ranked)
        runners_up = [path for path in ranked[:SHOWN_FILES] if path not in paths and is_own_code(path)]
        chosen = replace(chosen, paths=tuple(paths), runners_up=tuple(runners_up))
    return _completed(turn, candidates, exclusions, chosen)


def swept(sweep: Sweep) -> Plan:
    word, paths = sweep
    return Plan(tuple(paths), swept=word)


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
    required += _companions(turn, candidates, [*plan.paths, *required])
    required += plan.for_the_docs.values()
    paths = [path for path in dict.fromkeys([*plan.paths, *required]) if path not in exclusions.paths]
    references = [path for path in candidates.named_files if path not in paths]
    if not references and (turn.intent.kind == "unittest" or "create" in turn.intent.edit_kinds):
        references = _to_imitate(paths, editable_files(turn, candidates, exclusions))
    return replace(
        plan,
        paths=tuple(_in_order(turn, paths)),
        references=tuple(references[:SHOWN_FILES]),
        required=tuple(path for path in paths if path in required),
    )


def with_companions(turn: Turn, candidates: Candidates, exclusions: Exclusions, plan: Plan, done: Patch) -> Plan:
    """The plan with the tests and documentation that go with a change which code has made."""
    paths = tuple(path for path in _companions(turn, candidates, done.changed) if path not in exclusions.paths)
    return replace(plan, paths=(*plan.paths, *paths), required=paths)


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
    if is_test(path):
        return is_named and intent.kind != "fix"
    if is_data(document) and not is_named:
        return path.endswith(".json") and intent.kind in ("add", "change") and path == candidates.files[0]
    return is_named or bool(document.text.strip())


def _evident(turn: Turn, candidates: Candidates, ranked: list[str]) -> list[str]:
    """The files, where the request leaves the model nothing to choose."""
    intent = turn.intent
    if intent.kind == "unittest":
        return [_test_file(turn, candidates, list(filter(is_own_code, ranked)))]
    missing = [path for path in paths_in(intent.wanted) if _is_to_create(turn, path, candidates, [])]
    visible = [path for path in ranked if not path.startswith(".") or path in candidates.named_files]
    wants_a_file = missing or (intent.kind == "create" and _A_FILE.search(intent.wanted))
    if len(visible) == 1 and not wants_a_file:  # "Create a class" is no reason to split a project of one file.
        return visible
    if intent.kind == "create":
        return missing
    if intent.kind in ("add", "cli", "docs") or len(intent.edit_kinds) > 1:
        return []
    named = {*candidates.named_files, *(unit.path for unit in candidates.named_units)}
    return ranked[:1] if named == set(ranked[:1]) else []


async def _ask(turn: Turn, candidates: Candidates, ranked: list[str], evidence: str) -> Plan:
    """In a sentence of its own a small model is right about twice as often as under a grammar."""
    intent = turn.intent
    creates = "create" in intent.edit_kinds or not ranked
    code = previews(turn.untouched, candidates, _worth_showing(turn, ranked), turn.budget.size(turn.budget.retrieved))
    verb, opening = ("create or change", "I will") if creates else ("change", "I will change `")
    question = f"Task: {intent.text}\nWhich files will you {verb}? Answer in one sentence."
    prompt = "\n\n".join(filter(None, [listing(candidates.files), *code, evidence, question]))
    sentence = await turn.model.say(prompt, MAX_SENTENCE_TOKENS, opening, _SENTENCE_ENDS)
    if not _named_in(turn, sentence, candidates.files):  # It described the file, and did not name it.
        sentence = await turn.model.say(
            prompt, MAX_PATH_TOKENS, f"{sentence.rstrip('.')}. The file's path is `", ("`",)
        )
    parts, remarks = {}, _remarks(turn, sentence, candidates.files)
    for order in _separate_orders(intent, sentence):  # Left to itself, it ends its sentence after one of them.
        opening = f'For the part "{order.rstrip(".")}", the file is `'
        path = (await turn.model.say(prompt, MAX_PATH_TOKENS, opening, ("`",))).removeprefix(opening)
        if path in candidates.named_files or not is_own_code(path):  # For a mere remark it names any source file.
            sentence += f" {path}"
        if is_docs(path) and path in ranked:
            parts[order] = path
    paths = _files_in(turn, sentence, candidates, ranked) or ranked[:1]
    if len(set(candidates.named_files) & set(paths)) < 2:  # Else they are the user's own choice.
        paths = await _narrowed(turn, prompt, paths, remarks)
    return Plan(tuple(paths), for_the_docs=parts if len(paths) > 1 else {}, remarks=remarks)


async def _narrowed(turn: Turn, prompt: str, paths: list[str], remarks: Mapping[str, str]) -> list[str]:
    """Told to change a file that needs no change, a small model invents one."""
    if _is_a_guess(turn.intent, paths, remarks):
        sentence = await turn.model.say(prompt, MAX_PATH_TOKENS, "The one file that must change is `", ("`",))
        picked = [path for path in _named_in(turn, sentence, paths) if path in paths] or paths[:1]
        return list(dict.fromkeys([*picked, *filter(is_docs, paths)]))
    if turn.intent.kind == "fix" and len(paths) <= MAX_NAMED:
        return _with_one_cause(turn, paths, remarks)
    return paths


def _is_a_guess(intent: Intent, paths: list[str], remarks: Mapping[str, str]) -> bool:
    """Whether the model has only listed the files that it was shown, with nothing of its own to do in each."""
    listed = [PurePosixPath(path).suffix for path in paths if not is_docs(path)]
    if len(listed) < SHOWN_FILES or len(remarks) > 1 or intent.kind not in ("add", "change"):
        return False
    return not intent.is_sweeping or len(set(listed)) > 1


def _worth_showing(turn: Turn, ranked: list[str]) -> list[str]:
    """The likeliest files, and the program. A document's name says enough, and a file of comments has nothing."""
    documents = readable(turn.untouched, ranked)
    useful = [one for one in documents if one.tokens and not is_docs(one.path)] or documents
    programs = [one for one in useful[:MAX_NEAR] if is_program(one)]
    return list(dict.fromkeys(one.path for one in [*useful[:SHOWN_FILES], *programs[:1]]))


def _remarks(turn: Turn, sentence: str, files: Sequence[str]) -> dict[str, str]:
    """The sentence in its parts, each of which starts with a file. The model gets an exception the wrong way round."""
    if turn.intent.exceptions:
        return {}
    remarks: dict[str, str] = {}
    for part in _NEXT_FILE.split(sentence):
        found = _REMARK.search(part)
        if found and (paths := _named_in(turn, found["path"], files)):
            remarks.setdefault(paths[0], f"I will change `{paths[0]}` to {found['action']}")
    return remarks


def _with_one_cause(turn: Turn, paths: list[str], remarks: Mapping[str, str]) -> list[str]:
    """A bug is in one source file. Of several, it is likeliest in one where the model can name the function."""
    source = readable(turn.untouched, filter(is_own_code, paths))
    precise = [one for one in source if functions_named_in(remarks.get(one.path, ""), one)]
    others = {one.path for one in source} - {one.path for one in [*precise, *source][:1]}
    return [path for path in paths if path not in others]


def _separate_orders(intent: Intent, sentence: str) -> list[str]:
    """The parts of a request that may each belong in another file. A bug's description has one cause."""
    orders = [order.rstrip(",; ") for order in intent.orders if len(order.split()) > MAX_VAGUE_WORDS]
    if intent.kind == "fix" and not any(map(is_docs, paths_in(sentence))):
        return []
    if len(orders) < 2:
        return []
    return orders[1:] if intent.kind == "change" else orders  # An opening remark gets that label too.


def _files_in(turn: Turn, sentence: str, candidates: Candidates, ranked: list[str]) -> list[str]:
    """The files that a sentence names and that may change. Only a request to create gets a new source file."""
    paths = _named_in(turn, sentence, candidates.files)
    new = [path for path in paths if path not in candidates.files and turn.may_write(path) and not is_test(path)]
    if turn.intent.kind != "create" and any(map(is_own_code, ranked)):
        new = [path for path in new if not language_of(path)]
    if new and "create" in turn.intent.edit_kinds:
        ranked = _apart_from(new, ranked)
    present = _without_manifests([path for path in paths if path in ranked], [*ranked[:1], *candidates.named_files])
    return [_numbered_last(path, candidates.files) for path in new] + present


def _apart_from(new: list[str], paths: list[str]) -> list[str]:
    """The paths without the source files and the new files' neighbours, which are only what those are to build on."""
    folders = {PurePosixPath(path).parent for path in new}
    return [path for path in paths if not is_own_code(path) and PurePosixPath(path).parent not in folders]


def _without_manifests(paths: list[str], wanted: Sequence[str]) -> list[str]:
    """A small model adds a manifest to most lists of source files, and then invents a change to it."""
    if not any(map(is_own_code, paths)):
        return paths
    return [path for path in paths if path in wanted or not path.endswith(_MANIFESTS)]


def _named_in(turn: Turn, sentence: str, files: Sequence[str]) -> list[str]:
    sentence = re.sub(r"`/(?=[\w.])", "`", sentence)  # It means the project's root.
    said = [*paths_in(sentence), *named_files(turn.untouched, files, sentence)]
    return list(dict.fromkeys(_existing_twin(path, files) or path for path in said))


def _numbered_last(path: str, files: Sequence[str]) -> str:
    """Among numbered files, such as migrations, a new one comes after the others."""
    new, siblings = _NUMBERED.fullmatch(path), filter(None, map(_NUMBERED.fullmatch, files))
    numbers = [old["number"] for old in siblings if new and old["start"] == new["start"]]
    if new is None or not numbers:
        return path
    return f"{new['start']}{max(map(int, numbers)) + 1:0{len(numbers[-1])}}{new['end']}"


async def _settle_with_the_user(turn: Turn, paths: list[str], ranked: list[str]) -> list[str]:
    """Let the user pick, if the model and the search disagree about a single file."""
    approver = turn.project.approver
    if approver is None or len(paths) != 1 or paths[0] not in ranked[1:]:
        return paths
    options = list(dict.fromkeys([*paths, *ranked[:SHOWN_FILES]]))
    picked = await approver.choose("Which file should change?", options)
    return paths if picked is None else [options[picked]]


def _companions(turn: Turn, candidates: Candidates, paths: list[str]) -> list[str]:
    """The program, the tests and the documentation, where the request asks for them too."""
    intent, companions = turn.intent, []
    source = [path for path in paths if is_own_code(path)]
    if intent.has_command_line and source and intent.kind != "create":
        documents = readable(turn.untouched, [*source, *candidates.files[:MAX_READ]])
        companions += [document.path for document in documents if is_program(document)][:1]
    if intent.test and source and intent.kind not in ("unittest", "fix"):
        companions.append(_test_file(turn, candidates, source))
    if intent.docs and intent.kind != "docs" and not any(map(is_docs, paths)):
        named = [*candidates.named_files, *named_files(turn.untouched, candidates.files, "README")]
        companions.append(next(filter(is_docs, named), "README.md"))
    return companions


def _test_file(turn: Turn, candidates: Candidates, source: Sequence[str]) -> str:
    """The test file that the request names, else the one for the likeliest library, else a new one."""
    if named := [path for path in (*candidates.named_files, *paths_in(turn.intent.wanted)) if is_test(path)]:
        return named[0]
    libraries = [document.path for document in readable(turn.untouched, source) if not is_program(document)]
    subject = next(iter([*libraries, *source]), "")
    language = language_for(subject)
    if language is None:
        raise ToolError("There is no source file to test. Name one.")
    stem = PurePosixPath(subject).stem.lower()
    tests = [path for path in candidates.files if family_of(path) == language.family and _holds_tests(path)]
    if existing := _tests_of(turn, stem, tests, candidates.files):
        return existing
    usual = PurePosixPath(filled(language.test_file or "{folder}test_{stem}{suffix}", subject))
    if tests and language.name != "go":  # Go keeps tests beside their source.
        return str(PurePosixPath(tests[0]).with_name(usual.name))
    return str(usual)


def _holds_tests(path: str) -> bool:
    return is_test(path) and not PurePosixPath(path).name.startswith(("conftest", "__init__"))


def _tests_of(turn: Turn, stem: str, tests: Sequence[str], files: Sequence[str]) -> str | None:
    """The test file that is named after a module, else one that mentions it and is not named after another."""
    own = sorted((path for path in tests if stem in PurePosixPath(path).name.lower()), key=len)
    modules = {PurePosixPath(path).stem.lower() for path in files if is_own_code(path)}
    shared = [path for path in tests if modules.isdisjoint(words(PurePosixPath(path).stem).split())]
    using = [document.path for document in readable(turn.untouched, shared[:MAX_READ]) if stem in document.text.lower()]
    return next(iter([*own, *using]), None)


def _is_to_create(turn: Turn, path: str, candidates: Candidates, planned: Sequence[str]) -> bool:
    """Whether a path that the user typed is a file to make. One for data is more likely what a program writes."""
    if path.endswith(_DATA_SUFFIXES):
        return False
    if turn.intent.kind not in ("create", "add", "cli", "docs", "refactor", "move") or not turn.may_write(path):
        return False
    return not named_files(turn.untouched, [*candidates.files, *planned], path)


def _existing_twin(path: str, files: Sequence[str]) -> str | None:
    """The likeliest file of the same name, since a small model gets folders wrong."""
    name = PurePosixPath(path).name.lower()
    twins = [other for other in files if PurePosixPath(other).name.lower() == name]
    return path if path in twins else next(iter(twins), None)


def _to_imitate(paths: Sequence[str], ranked: Sequence[str]) -> list[str]:
    """A new file's neighbours in a subfolder, else the likeliest files."""
    folders = {PurePosixPath(path).parent for path in paths} - {PurePosixPath()}
    others = [path for path in ranked if path not in paths]
    neighbours = [path for path in others if PurePosixPath(path).parent in folders]
    return (neighbours or others)[:2]


def _in_order(turn: Turn, paths: list[str]) -> list[str]:
    def position(path: str) -> tuple[bool, bool, bool, int]:
        document = turn.untouched.original(path)
        uses = sum(PurePosixPath(other).stem in document.text for other in paths if other != path)
        return is_docs(path), is_test(path), is_program(document), uses if document.is_code else 0

    return sorted(paths, key=position)
