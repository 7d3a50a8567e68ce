"""From a task to a work list."""

from collections.abc import Callable
from typing import cast

from coding_agent.agent.guided import phrases, wording
from coding_agent.agent.guided.items import Item, Kind, Recent
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.parts import parts
from coding_agent.agent.guided.project import Project
from coding_agent.core.history import Task
from coding_agent.core.moves import Moves, wait
from coding_agent.workspace.ignores import repository_of

_MOST_PARTS = 8
_LONGEST_TRANSLATED = 600
_BY_LEAD: dict[str, list[Kind]] = {
    "add": ["change"],
    "remove": ["remove"],
    "fix": ["bug"],
    "change": ["change", "bug", "rename"],
    "run": ["run"],
}
_CERTAIN: dict[Kind, Callable[[str], bool]] = {
    "chat": phrases.only_acknowledges,
    "commit": phrases.wants_all_committed,
    "undo": phrases.wants_an_undo,
    "types": phrases.blames_the_types,
    "move": lambda text: any(phrases.what_to_move(text)),
}


def plan(task: Task, recent: Recent, model: Model, project: Project) -> Moves[list[Item]]:
    text = task.text
    if not wording.is_english(text) and len(text) <= _LONGEST_TRANSLATED:
        question = "Translate my last message into English. Keep names from the code as they are."
        text = (yield from model.name(question, "english")) or text
    requests = parts(text)
    items = []
    for part in requests if len(requests) <= _MOST_PARTS else [text]:
        kinds = yield from _possible_kinds(part, recent, project)
        question = "What kind of request is that?" if part == task.text else f'What kind of request is "{part}"?'
        kind = cast(Kind, (yield from model.choose(question, "kind", kinds)))
        if kind in ("bug", "change", "remove") and wording.says_everywhere(part):
            kind = "everywhere"
        items.append(Item(part, kind, "\n".join(task.notes), translated=text != task.text))
    return items


def _possible_kinds(text: str, recent: Recent, project: Project) -> Moves[list[Kind]]:
    """Offer only what the words leave open, the likeliest and safest first."""
    if certain := _certain_kind(text, project):
        return [certain]
    lead = wording.lead(text)
    if lead == "ask" and not wording.orders_an_edit(text):
        return ["question", "run"] if wording.is_about_the_machine(text) else ["question"]
    if wording.says_rename(text) and lead not in ("add", "remove", "run"):
        return ["rename"]
    path = yield from wait(project.missing_path(text))
    if path and wording.wants_the_file(text, path):
        return ["create"]
    if phrases.wants_a_test(text):
        return ["test"]
    if wording.blames_the_checks(text) and lead not in ("add", "remove") and wording.orders_an_edit(text):
        return ["bug"]
    return (yield from _kinds_of_a_vague_task(text, recent, project))


def _certain_kind(text: str, project: Project) -> Kind | None:
    if kind := next((kind for kind, is_meant in _CERTAIN.items() if is_meant(text)), None):
        return kind
    if phrases.asks_what_changed(text):  # Without git, the conversation has to tell.
        return "run" if repository_of(project.paths.root) else "question"
    return None


def _kinds_of_a_vague_task(text: str, recent: Recent, project: Project) -> Moves[list[Kind]]:
    lead = wording.lead(text)
    if lead == "add" and wording.may_want_a_file(text):
        return ["create", "change"]
    if lead in _BY_LEAD:
        return _BY_LEAD[lead]
    if wording.reports_a_fault(text) and not wording.names_a_definition(text) and not wording.may_be_a_question(text):
        return ["bug"]
    if wording.orders_an_edit(text) or wording.names_a_definition(text):
        return ["change", "bug", "remove"] if "?" in text or wording.orders_an_edit(text) else ["change"]
    if wording.states_a_wish(text):
        return ["change", "bug", "create", "remove"]
    kinds: list[Kind] = ["question", "bug", "change", "remove", "rename", "create", "run"]
    about_code = (recent.places and wording.refers_back(text)) or (yield from wait(project.index.suggest(text, 1)))
    return kinds if about_code else [*kinds, "chat"]
