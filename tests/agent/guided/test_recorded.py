"""Real replies of SmolLM3-3B to the evals' own tasks, bad ones too, played through today's checks.

recorded.json has each task's replies in order, by what they answer: a stage's question, or the draft of a file.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from coding_agent.frontends.bench.tasks import substituted
from evals.catalog import load_tasks
from evals.damage import find_damage
from tests.support.guided import files_in, guide, is_for_a_draft, put
from tests.support.provider import ScriptedProvider, says

TASKS = load_tasks()
RECORDED = json.loads(Path(__file__).with_name("recorded.json").read_text(encoding="utf-8"))


def subject_of(request):
    """What a request asks for, told by the form of the reply that it wants."""
    if request.format:
        return "labels" if "1" in request.format["properties"] else "word"
    if is_for_a_draft(request):
        prompt = request.messages[-1].content
        named = re.findall(r"whole new (\S+),", prompt)  # A file that only gains a test is not shown.
        return (named or re.findall(r"^(\S+):\n```", prompt, re.MULTILINE))[-1]
    openings = {
        "I will change the function": "function",
        "I will": "files",
        "```sh": "command",
    }
    if subject := next((name for start, name in openings.items() if request.prefill.startswith(start)), None):
        return subject
    return "verdict" if "So the statement" in request.prefill else "reason"


def replaying(recorded):
    """The last reply on a subject is repeated. Where none was recorded, the model says nothing."""
    left = {subject: list(replies) for subject, replies in recorded.items()}

    def reply(request):
        replies = left.get(subject_of(request), [""])
        text = replies.pop(0) if len(replies) > 1 else replies[0]
        is_a_file = is_for_a_draft(request)
        return says(f"`````code\n{text}\n`````" if is_a_file else text)  # A file was recorded from its first word.

    return ScriptedProvider(*[reply] * 80)


def passes(task, project):
    interpreter = {"python": [sys.executable, "-B", "-c"], "javascript": ["node", "-e"]}[task.project.language]
    return subprocess.run([*interpreter, task.check], cwd=project, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("name", "changed", "is_right"),
    [
        ("notifier-exception", ["settings.py"], True),
        ("notifier-false-condition", [], None),
        ("shop-symptom", ["shop/cart.py"], True),
        ("users-any-types", ["src/format.ts", "src/userService.ts", "src/validate.ts"], None),
        ("expenses-feature", ["README.md", "cli.py", "ledger.py", "test_ledger.py"], True),
        ("todo-feature", ["README.md", "index.js", "todos.js"], False),
        ("notifier-signature", [], None),
    ],
)
async def test_real_replies_do_no_damage_and_wrong_work_is_called_unsure(tmp_path, name, changed, is_right):
    task = TASKS[name]
    before = {path: text.encode() for path, text in task.project.files.items()}
    before |= substituted(before, task.plant)
    put(tmp_path, before)
    report = await guide(tmp_path, task.prompts[0], replaying(RECORDED[name]), sandbox="on", check=None)
    after = {path: text.encode() for path, text in files_in(tmp_path).items()}
    assert (list(report.files_changed), find_damage(task, before, after)) == (changed, [])
    if is_right is not None:
        assert passes(task, tmp_path) == is_right
        assert is_right or report.confidence.level == "unsure"
