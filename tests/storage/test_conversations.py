import os
from dataclasses import replace
from pathlib import Path

import pytest

from coding_agent.core.errors import AgentError, UsageError
from coding_agent.core.events import CallFinished, CallStarted, Compacted, StepRecorded, TurnStarted
from coding_agent.core.history import CommandRun, Exchange, Step, ToolResult
from coding_agent.core.messages import Image, Message, ToolCall, Usage
from coding_agent.storage.conversations import ConversationLog, list_conversations
from coding_agent.storage.places import project_dir

PROJECT = Path("/projects/ledger")
FIXTURE = Path(__file__).parents[1] / "released" / "0.1.0" / "every-field.jsonl"
CALL = ToolCall("run_command", {"cmd": "make"}, "call_1")
RESULT = ToolResult("built", "failed", "exit 2", "+x", ("a.o",), CommandRun("make", 2), "no")
TASK = Step(task="Build it \udcff\u2028é.", prompt="Plan mode.\n\nBuild it.")
EXCHANGE = Exchange(
    "native",
    "ollama",
    (Message("tool", "old", answers=CALL),),
    Message("assistant", "Building.", "Hm.", (CALL,), blocks=({"signature": "s"},)),
    Usage(700, 20, 1.5, 2.5),
)
WORK = Step(text="Building.", calls=(CALL,), results=(RESULT,), exchanges=(EXCHANGE,), state={"todo": [1]}, hidden=True)


def saved(*events, resume=None):
    log = ConversationLog(PROJECT, resume)
    for event in events:
        log(StepRecorded(event) if isinstance(event, Step) else event)
    log.close()
    return log.id


def loaded(conversation):
    log = ConversationLog(PROJECT, conversation)
    log.close()
    return log.steps


def file_of(conversation):
    return project_dir(PROJECT) / "conversations" / f"{conversation}.jsonl"


def test_every_field_comes_back_from_a_private_file():
    conversation = saved(TASK, CallStarted(CALL), CallFinished(CALL, RESULT), WORK)
    assert loaded(conversation[:5]) == [TASK, WORK]
    assert file_of(conversation).stat().st_mode & 0o777 == 0o600


def test_the_first_format_stays_readable():
    conversation = saved(TASK)
    file_of(conversation).write_bytes(FIXTURE.read_bytes())
    assert loaded(conversation) == [Step(prompt="Digest."), TASK, WORK]


def test_a_task_that_the_first_release_took_in_plan_mode_is_known_as_one():
    conversation = saved(TASK)
    with file_of(conversation).open("a") as file:
        file.write('{"type":"step","task":"Go.","prompt":"Plan mode: you can read, search and run tests.\\n\\nGo."}\n')
    assert [step.planning for step in loaded(conversation)] == [False, True]


def test_nothing_is_stored_until_there_is_a_task():
    assert not file_of(saved(TurnStarted("refused as too large"))).exists()
    assert list_conversations(PROJECT) == []


def test_a_compaction_is_appended():
    conversation = saved(TASK, WORK)
    before = file_of(conversation).read_bytes()
    saved(Compacted((TASK,), 900, 90), resume=conversation)
    assert file_of(conversation).read_bytes().startswith(before)
    assert loaded(conversation) == [TASK]


def test_a_file_torn_anywhere_can_be_continued():
    conversation = saved(TASK, CallStarted(CALL), CallFinished(CALL, RESULT), WORK)
    whole, later = file_of(conversation).read_bytes(), Step(task="Next.")
    for length in range(0, len(whole), 13):
        file_of(conversation).write_bytes(whole[:length])
        kept = loaded(conversation)
        saved(later, resume=conversation)
        assert loaded(conversation) == [*kept, later]
        assert kept[:1] == [TASK] or whole[:length].count(b"\n") < 2


@pytest.mark.parametrize("fields", ['"task":5', '"prompt":["a"]', '"state":[]', '"calls":[{"id":"c"}]', '"text":'])
def test_a_damaged_line_costs_only_itself(fields):
    conversation = saved(TASK)
    with file_of(conversation).open("a") as file:
        file.write(f'{{"type":"step",{fields}}}\n')
    saved(WORK, resume=conversation)
    assert loaded(conversation) == [TASK, WORK]
    assert list_conversations(PROJECT)[0].turns == 1


def test_a_result_with_an_empty_status_counts_as_damage():
    conversation = saved(TASK, WORK)
    file_of(conversation).write_text(file_of(conversation).read_text().replace('"status":"failed"', '"status":""'))
    assert loaded(conversation) == [TASK]


def test_a_kill_in_mid_call_keeps_the_finished_results():
    second = ToolCall("run_command", {"cmd": "sleep 99"})
    _, step = loaded(saved(TASK, CallStarted(CALL), CallFinished(CALL, RESULT), CallStarted(second)))
    assert (step.calls, step.results[1].status) == ((CALL, second), "cancelled")
    assert step.results[0] == replace(RESULT, diff="", images=())
    assert "Interrupted" in step.results[1].text


def test_two_agents_that_resume_one_conversation_each_keep_their_own():
    conversation = saved(TASK)
    logs = {name: ConversationLog(PROJECT, conversation) for name in ("One.", "Two.")}
    for name, log in logs.items():
        log(StepRecorded(Step(task=name)))
    for name, log in logs.items():
        log.close()
        assert loaded(log.id) == [TASK, Step(task=name)]


def test_listing_is_by_last_use_and_passes_over_junk():
    old, new = saved(TASK, Step(task="More."), Compacted((TASK,), 9, 1)), saved(Step(task="New."))
    os.utime(file_of(old), (1000, 1000))
    file_of("junk").write_bytes(b'\xff"task"\n["task"]\n')
    listed = [(summary.id, summary.first_task, summary.turns) for summary in list_conversations(PROJECT)]
    assert listed == [(new, "New.", 1), (old, TASK.task, 2)]


def test_a_newer_format_and_an_unknown_id_are_explained():
    conversation = saved(TASK)
    file_of(conversation).write_text('{"type": "opened", "version": 2}\n')
    with pytest.raises(AgentError, match="newer"):
        loaded(conversation)
    with pytest.raises(UsageError, match="sessions"):
        loaded("../elsewhere")


def test_a_record_that_could_not_be_saved_goes_out_with_the_next():
    log, obstacle = ConversationLog(PROJECT), project_dir(PROJECT) / "conversations"
    obstacle.touch()
    with pytest.raises(AgentError, match="Cannot save"):
        log(StepRecorded(TASK))
    obstacle.unlink()
    log(StepRecorded(WORK))
    log.close()
    assert loaded(log.id) == [TASK, WORK]


def test_an_image_is_stored_once_and_a_huge_diff_only_in_part():
    result = ToolResult("seen", diff="-gone\n" * 10**6, images=(Image("image/png", "QUJD" * 1000),))
    step = Step(calls=(CALL,), results=(result,))
    path = file_of(saved(TASK, CallStarted(CALL), CallFinished(CALL, result), step))
    assert path.read_text().count("QUJD") == 1000 and path.stat().st_size < 150_000
    assert loaded(path.stem)[1].results[0].images == result.images
