"""The model sees the likeliest code, and says which files it will change. Code checks what it names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.ranking import Candidates, functions_named_in, named_files, paths_in
from coding_agent.agent.guided.locate.views import is_program, listing, previews, readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.grammars import language_of
from coding_agent.code.index.roles import has_role, is_docs, is_own_code, is_test
from coding_agent.code.index.words import words
from coding_agent.code.tracebacks import without_quotes_of
from coding_agent.code.validate.losses import is_data, is_settings

SHOWN_FILES = 3
MAX_NAMED = 4
MAX_NEAR = 8
MAX_SENTENCE_TOKENS = 60
MAX_PATH_TOKENS = 20

_SENTENCE_ENDS = ("\n", ". ", " but ", " leaving ", " except ", " without ")  # After these come the files that stay.
_NEXT_FILE = re.compile(r",? (?:and|then|also) (?=(?:\w+ (?:[\w`]+ ){0,5})?`[\w./-]+\.\w+`)")
_REMARK = re.compile(r"`(?P<path>[\w./-]+)`(?: file)? to (?P<action>.*[^\s.,])")


@dataclass(frozen=True)
class Selection:
    paths: list[str]
    remarks: Mapping[str, str]  # What the model means to do, by file.


async def select_files(turn: Turn, candidates: Candidates, ranked: list[str], failure: str) -> Selection:
    """In a sentence of its own a small model is right about twice as often as under a grammar."""
    intent = turn.intent
    creates = "create" in intent.edit_kinds or not ranked
    worth_showing = _worth_showing(turn, candidates, ranked)
    code = previews(turn.untouched, candidates, worth_showing, turn.budget.size(turn.budget.retrieved))
    verb, opening = ("create or change", "I will") if creates else ("change", "I will change `")
    question = f"Task: {_task(intent, failure)}\nWhich files will you {verb}? Answer in one sentence."
    prompt = "\n\n".join(filter(None, [listing(candidates.files), *code, failure, question]))
    sentence = await turn.model.say(prompt, MAX_SENTENCE_TOKENS, opening, _SENTENCE_ENDS)
    said = _named_in(turn, sentence, candidates.files)
    lacks_the_new_file = intent.kind == "create" and "create" in sentence and set(said) <= set(candidates.files)
    if not said or lacks_the_new_file:  # It described the file, and did not name it.
        opening = f"{sentence.rstrip('.')}. The {'new ' if said else ''}file's path is `"
        sentence = await turn.model.say(prompt, MAX_PATH_TOKENS, opening, ("`",))
    remarks = _remarks(turn, sentence, candidates.files)
    paths = _files_in(turn, sentence, candidates, ranked) or ranked[:1]
    if len(set(candidates.named_files) & set(paths)) < 2:  # Else they are the user's own choice.
        if _is_a_guess(intent, sentence, paths):
            paths = await _the_one_file(turn, prompt, paths)
        elif intent.kind == "fix" and len(paths) <= MAX_NAMED:
            paths = _with_one_cause(turn, paths, remarks)
    return Selection(paths, remarks)


def _task(intent: Intent, failure: str) -> str:
    """A failure that we describe need not be read twice."""
    return without_quotes_of(failure, intent.text) if failure else intent.text


def _worth_showing(turn: Turn, candidates: Candidates, ranked: list[str]) -> list[str]:
    """The likeliest files, the program, and settings that the search has found.

    A document's name says enough, and a file of comments has nothing.
    """
    documents = readable(turn.untouched, ranked)
    useful = [one for one in documents if one.tokens and not is_docs(one.path)] or documents
    programs = [one for one in useful[:MAX_NEAR] if is_program(one)]
    settings = [one for one in useful[:MAX_NEAR] if is_settings(one.path) and not is_data(one)]
    settings = [one for one in settings if candidates.units_in(one.path) and turn.intent.kind != "fix"]
    return list(dict.fromkeys(one.path for one in [*useful[:SHOWN_FILES], *settings[:1], *programs[:1]]))


def _remarks(turn: Turn, sentence: str, files: Sequence[str]) -> dict[str, str]:
    """The sentence in its parts, each of which starts with a file. The model gets an exemption the wrong way round."""
    if turn.intent.exemptions:
        return {}
    remarks: dict[str, str] = {}
    for part in _NEXT_FILE.split(sentence):
        found = _REMARK.search(part)
        if found and (paths := _named_in(turn, found["path"], files)):
            remarks.setdefault(paths[0], f"I will change `{paths[0]}` to {found['action']}")
    return remarks


async def _the_one_file(turn: Turn, prompt: str, paths: list[str]) -> list[str]:
    """Told to change a file that needs no change, a small model invents one."""
    sentence = await turn.model.say(prompt, MAX_PATH_TOKENS, "The one file that must change is `", ("`",))
    picked = [path for path in _named_in(turn, sentence, paths) if path in paths] or paths[:1]
    return list(dict.fromkeys([*picked, *filter(is_docs, paths)]))


def _is_a_guess(intent: Intent, sentence: str, paths: list[str]) -> bool:
    """Whether the model has only listed the files that it was shown, with nothing of its own to do in each."""
    listed = [PurePosixPath(path).suffix for path in paths if not is_docs(path)]
    explained = paths_in(sentence.partition(" to ")[2])
    if len(listed) < SHOWN_FILES or explained or intent.kind not in ("add", "change"):
        return False
    return not intent.is_sweeping or len(set(listed)) > 1


def _with_one_cause(turn: Turn, paths: list[str], remarks: Mapping[str, str]) -> list[str]:
    """A bug is in one source file. Of several, it is likeliest in one where the model can name the function."""
    source = readable(turn.untouched, filter(is_own_code, paths))
    precise = [one for one in source if functions_named_in(remarks.get(one.path, ""), one)]
    others = {one.path for one in source} - {one.path for one in [*precise, *source][:1]}
    return [path for path in paths if path not in others]


def _files_in(turn: Turn, sentence: str, candidates: Candidates, ranked: list[str]) -> list[str]:
    """The files that a sentence names and that may change."""
    paths = _named_in(turn, sentence, candidates.files)
    new = _new_files(turn, paths, candidates.files, ranked)
    if new and set(turn.intent.edit_kinds) == {"create"}:
        ranked = [path for path in ranked if path in candidates.named_files]
    return new + [path for path in paths if path in ranked]


def _new_files(turn: Turn, paths: list[str], files: Sequence[str], ranked: list[str]) -> list[str]:
    """Only a request to create gets a new source file."""
    new = [path for path in paths if path not in files and turn.may_write(path)]
    new = [path for path in new if _is_asked_for(path, turn.intent, is_alone=len(new) == 1)]
    if turn.intent.kind != "create" and any(map(is_own_code, ranked)):
        return [path for path in new if not language_of(path)]
    return new


def _is_asked_for(path: str, intent: Intent, is_alone: bool) -> bool:
    """A small model adds tests and a README to most lists of new files."""
    is_mentioned = intent.kind == "create" and has_role(path, words(intent.wanted).split())
    if is_test(path):
        return is_mentioned and not intent.test  # Else `companions` chooses the file.
    return not is_docs(path) or is_alone or is_mentioned


def _named_in(turn: Turn, sentence: str, files: Sequence[str]) -> list[str]:
    sentence = re.sub(r"`/(?=[\w.])", "`", sentence)  # It means the project's root.
    said = [*paths_in(sentence), *named_files(turn.untouched, files, sentence)]
    return list(dict.fromkeys(_existing_twin(path, files) or path for path in said))


def _existing_twin(path: str, files: Sequence[str]) -> str | None:
    """The likeliest file of the same name, since a small model gets folders wrong."""
    name = PurePosixPath(path).name.lower()
    twins = [other for other in files if PurePosixPath(other).name.lower() == name]
    return path if path in twins else next(iter(twins), None)
