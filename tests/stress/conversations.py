"""Conversation files: damage costs only its own line, invents no call, and the conversation goes on."""

import asyncio
import json
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from coding_agent.core.errors import AgentError
from coding_agent.storage.conversations import ConversationLog, list_conversations
from coding_agent.storage.places import project_dir
from coding_agent.storage.records import dump_step, load_step
from tests.stress.mutation import mutated
from tests.support.agent import play
from tests.support.provider import ScriptedProvider

RELEASED = sorted(Path(__file__).parents[1].glob("released/**/*.jsonl"), key=lambda path: path.name)
SAMPLES = [path.read_text().splitlines() for path in RELEASED]
TOKENS = ("null", "[]", "{}", "NaN", "-1", '"type":"step",', '"type":"compacted",', "\\ud800", '"version":2,', "\n")
ODD_VALUES = (None, True, -1, 1.5, 10**30, "", "text", [], [None], [[]], [1, 2], {}, {"a": {}})
RESUMED = 0.01  # The share that is also taken through a whole turn, which is slow.


def with_odd_value(chance, value):
    """Well-formed JSON in which one value is missing, or of another kind."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.15:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.15:
        del value[key]
    else:
        value[key] = with_odd_value(chance, value[key])
    return value


def rewound_tasks(lines):
    """The tasks that the user took back, which are rightly missing from the conversation."""
    tasks, rewound = [], []
    for record in map(json.loads, lines):
        if "task" in record:
            tasks.append(record["task"])
        elif "turns" in record:
            rewound += tasks[record["turns"] :]
            del tasks[record["turns"] :]
    return rewound


def trial(project, file, chance):
    lines = list(chance.choice(SAMPLES))
    rewound = rewound_tasks(lines)
    at = chance.randrange(len(lines))
    others = [json.loads(line) for number, line in enumerate(lines) if number != at]
    odd = json.dumps(with_odd_value(chance, json.loads(lines[at])))
    lines[at] = chance.choice(
        [odd, odd, mutated(chance, lines[at], TOKENS), lines[at][: chance.randrange(len(lines[at]))]]
    )
    text = "\n".join(lines) + chance.choice(["\n", "\n", "", "\0" * 64]) * (at == len(lines) - 1)
    file.write_bytes(text.encode(errors="surrogateescape"))
    list_conversations(project)
    try:
        with closing(ConversationLog(project, file.stem)) as log:
            steps, tasks = log.steps, [turn.task for turn in log.turns]
    except AgentError:
        assert "opened" in lines[at], lines[at]
        return "refused as newer"
    assert all(record["task"] in tasks + rewound for record in others if "task" in record), lines[at]
    for step in steps:
        assert len(step.calls) == len(step.results), lines[at]
        assert all(call.name in text or "\\" in lines[at] or not call.name.isascii() for call in step.calls), lines[at]
        load_step(json.loads(json.dumps(dump_step(step))))
    if chance.random() > RESUMED:
        return "opened"
    report = asyncio.run(play(project, ScriptedProvider(), resume=file.stem, tool_calls="native"))
    assert (report.answer, report.commands, report.files_changed) == ("Done.", (), ()), (lines[at], report)
    return "opened and resumed"


@contextmanager
def trials(project):
    (folder := project_dir(project) / "conversations").mkdir()
    asyncio.run(play(project, ScriptedProvider(), tool_calls="native"))  # Late imports are no input's doing.
    [file] = folder.iterdir()
    yield partial(trial, project, file)
