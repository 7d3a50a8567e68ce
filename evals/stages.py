"""Measure one stage of the guided protocol alone, on the labelled cases in cases/."""

import argparse
import asyncio
import json
import sys
import tomllib
from collections import Counter
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from coding_agent.agent.guided.conditions import has_a_precondition
from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import editable_files, make_plan
from coding_agent.agent.guided.locate.ranking import locate
from coding_agent.agent.guided.locate.selection import SHOWN_FILES
from coding_agent.agent.guided.memory import Memory
from coding_agent.agent.guided.protocol import GuidedProtocol
from coding_agent.agent.guided.turn import Recent
from coding_agent.agent.guided.understand.conversation import understand_message
from coding_agent.agent.guided.understand.request import understand
from coding_agent.app import open_session
from coding_agent.core.errors import AgentError
from coding_agent.core.messages import Json
from coding_agent.core.settings import Settings
from evals.agents import WINDOW
from evals.catalog import Project, Task, load_projects
from evals.scratch import scratch_for

FOLDER = Path(__file__).parent / "cases"
# The cases tell fewer kinds apart than the agent does. Any of the edits leads to a draft.
KINDS = {"review": "question", "chat": "question", "agree": "unclear", "fix": "change", "rename": "change"}

Scores = dict[str, bool]
Stage = Callable[[list[Json], Settings], AsyncIterator[tuple[Json, str, Scores]]]


async def intents(cases: list[Json], settings: Settings) -> AsyncIterator[tuple[Json, str, Scores]]:
    async with await open_session(settings, []) as session:
        assert isinstance(session.protocol, GuidedProtocol)
        for case in cases:
            intent = await understand(session.protocol.model, case["request"])
            wanted = KINDS.get(case["intent"], case["intent"])
            scores = {"kind": wanted == ("change" if intent.edits else KINDS.get(intent.kind, intent.kind))}
            if wanted == "change":
                found = await has_a_precondition(session.protocol.turn_for(intent))
                scores[f"condition {'found' if case['condition'] else 'not invented'}"] = found == case["condition"]
                scores[f"exclusion {'found' if case['exclusion'] else 'not invented'}"] = (
                    bool(intent.exclusions) == case["exclusion"]
                )
            else:
                scores["no edit"] = not intent.edits
            yield case, str({key: value for key, value in vars(intent).items() if value and key != "text"}), scores


async def kinds(cases: list[Json], settings: Settings) -> AsyncIterator[tuple[Json, str, Scores]]:
    """Requests for an edit. Some kinds have their own route, such as a move, which code makes."""
    async with await open_session(settings, []) as session:
        assert isinstance(session.protocol, GuidedProtocol)
        for case in cases:
            intent = await understand(session.protocol.model, case["request"])
            is_right = _kind_of_work(intent) == case["kind"].replace("two changes", "change")
            yield case, f"{intent.kind}: {intent.edit_kinds}", {"all": is_right, case["kind"]: is_right}


def _kind_of_work(intent: Intent) -> str:
    if not intent.edits or intent.kind in ("unittest", "docs"):
        return intent.kind
    if intent.test or intent.docs:
        return "change and more"
    if intent.kind in ("move", "rename", "delete", "refactor") and set(intent.edit_kinds) == {intent.kind}:
        return intent.kind
    return "change"


async def replies(cases: list[Json], settings: Settings) -> AsyncIterator[tuple[Json, str, Scores]]:
    """The message after a question that was answered."""
    async with await open_session(settings, []) as session:
        assert isinstance(session.protocol, GuidedProtocol)
        for case in cases:
            intent = await understand_message(session.protocol.model, case["reply"], Memory(Recent(), case["first"]))
            is_joined = case["first"] in intent.text
            if case["label"] == "none":
                scores = {"no edit": not intent.edits}
            elif case["label"] == "new":
                scores = {"a new order stands alone": intent.edits and not is_joined}
            else:
                is_of_its_kind = (intent.kind == "fix") == (case["label"] == "fix")
                scores = {"a go-ahead joins its question": intent.edits and is_joined and is_of_its_kind}
            yield case, f"{intent.kind}, {'joined' if is_joined else 'alone'}", scores


async def files(cases: list[Json], settings: Settings, ask: bool) -> AsyncIterator[tuple[Json, str, Scores]]:
    projects = load_projects() | tomllib.loads((FOLDER / "projects.toml").read_text(encoding="utf-8"))["projects"]
    for name, group in groupby(sorted(cases, key=itemgetter("project")), itemgetter("project")):
        task = Task(name=name, project=Project(**projects[name]), held_out=False, kind="files", prompts=())
        with scratch_for(task) as scratch:
            async with await open_session(replace(settings, project=scratch.project), []) as session:
                assert isinstance(session.protocol, GuidedProtocol)
                for case in group:
                    turn = session.protocol.turn_for(Intent(case["request"], "change"))
                    candidates = await locate(turn.untouched, turn.project.index, case["request"])
                    ranked, right = editable_files(turn, candidates, Exclusions()), set(case["files"])
                    found = ranked[:SHOWN_FILES]
                    scores = {
                        "ranked first": bool(right & set(found[:1])),
                        "in the first three": bool(right & set(found)),
                    }
                    if ask:
                        plan = await make_plan(turn, candidates, Exclusions())
                        found = [*plan.paths, *plan.runners_up]
                        scores["drafted first"] = bool(right & set(plan.paths))
                        scores["drafted or a runner-up"] = bool(right & set(found))
                    yield case, ", ".join(found), scores


async def measure(options: argparse.Namespace) -> None:
    path = FOLDER / f"{options.stage}.{options.set.replace('-', '_')}.jsonl"
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()][:: options.every]
    settings = Settings(FOLDER, host=options.host, model=options.model, context=WINDOW, tool_calls="guided")
    settings = replace(settings, remember_model=False, embeddings=False, diagnostics=False)
    stages: dict[str, Stage] = {
        "intent": intents,
        "kinds": kinds,
        "replies": replies,
        "files": partial(files, ask=not options.ranking),
    }
    right, total = Counter[str](), Counter[str]()
    async for case, given, scores in stages[options.stage](cases, settings):
        total.update(scores.keys())
        right.update(measure for measure, is_right in scores.items() if is_right)
        if options.set == "dev" and not all(scores.values()):  # A held-out case is never shown.
            print(f"{case}\n    {given}", flush=True)
    for name in sorted(total):
        print(f"{name}: {right[name]} of {total[name]}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.stages", description=__doc__)
    parser.add_argument("stage", choices=("intent", "kinds", "replies", "files"))
    parser.add_argument("--model", required=True, help="the model's name on its server")
    parser.add_argument("--host", required=True, help="the server's address")
    parser.add_argument("--set", choices=("dev", "held-out"), default="dev")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth case")
    parser.add_argument("--ranking", action="store_true", help="rank the files, and do not ask the model")
    try:
        asyncio.run(measure(parser.parse_args()))
    except AgentError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
