"""When another attempt is made, and at which file."""

from dataclasses import replace

import pytest

from coding_agent.agent.guided.attempts.attempt import MAX_RETRY_TOKENS
from coding_agent.core.events import Notice
from coding_agent.core.messages import Usage
from tests.support.guided import drafts_asked_of, files_in, guide, put, small_model
from tests.support.provider import says

GREET = "def greet():\n    return TEXT\n"
NOTES = "def count(notes):\n    return len(notes)\n"


@pytest.mark.parametrize("failures", [[GREET], ["def greet(:"] * 2], ids=["one copy", "two broken drafts"])
async def test_a_runner_up_is_tried_when_the_first_file_leads_nowhere(tmp_path, failures):
    put(tmp_path, {"greet.py": GREET, "texts.py": 'GREET = "Hi"\n'})
    model, events = small_model("change", names="greet.py", drafts=[*failures, 'GREET = "Hello"']), []
    report = await guide(tmp_path, "greet with Hello", model, events=events)
    assert report.files_changed == ("texts.py",) and Notice("Working on greet.py.") in events
    assert 'GREET = "Hi"' in drafts_asked_of(model)[len(failures)]


@pytest.mark.parametrize("slip", ["len(set(notes)", "size(set(notes))"], ids=["new attempts", "repairs"])
@pytest.mark.parametrize(("tokens", "is_mended"), [(MAX_RETRY_TOKENS, True), (MAX_RETRY_TOKENS + 1, False)])
async def test_retries_stop_at_the_token_limit(tmp_path, slip, tokens, is_mended):
    put(tmp_path, {"notes.py": NOTES})
    bad = replace(says(NOTES.replace("len(notes)", slip)), usage=Usage(output_tokens=tokens))
    good = NOTES.replace("len(notes)", "len(set(notes))")
    model = small_model("change", drafts=[bad, bad, good])
    await guide(tmp_path, "count each once", model)
    assert files_in(tmp_path) == {"notes.py": good if is_mended else NOTES}
    assert is_mended or len(drafts_asked_of(model)) == 2


async def test_the_likeliest_file_is_a_runner_up_even_if_it_is_no_code(tmp_path):
    put(tmp_path, {"greet.py": GREET, "settings.yml": "retry_delay: 1\n"})
    model, events = small_model("change", names="greet.py", drafts=[GREET, "retry_delay: 2"]), []
    await guide(tmp_path, "double the retry delay", model, events=events)
    assert files_in(tmp_path) == {"greet.py": GREET, "settings.yml": "retry_delay: 2\n"}
    assert Notice("Working on greet.py.") in events


async def test_a_clean_draft_is_the_only_one(tmp_path):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model("change", drafts=[NOTES.replace("len(notes)", "len(set(notes))")])
    report = await guide(tmp_path, "count each once", model)
    assert report.files_changed == ("notes.py",) and len(drafts_asked_of(model)) == 1


async def test_callers_are_not_adapted_to_a_draft_that_lost_their_function(tmp_path):
    put(tmp_path, {"notes.py": f"{NOTES}\n\n{GREET}", "cli.py": "import notes\n\nprint(notes.greet())\n"})
    once = NOTES.replace("len(notes)", "len(set(notes))")
    model = small_model("change", drafts=[once, f"{once}\n\n{GREET}"])
    report = await guide(tmp_path, "count() each once", model)
    assert report.files_changed == ("notes.py",) and len(drafts_asked_of(model)) == 2


@pytest.mark.parametrize(
    ("head", "changed"),
    [("def helper", ()), ("def without_twins", ("notes.py",)), ("@staticmethod\ndef helper", ("notes.py",))],
)
async def test_a_change_that_only_adds_an_unused_function_is_applied_only_if_that_may_be_meant(tmp_path, head, changed):
    put(tmp_path, {"notes.py": NOTES, "greet.py": GREET})
    model = small_model("change", drafts=[f"{NOTES}\n\n{head}(notes):\n    return set(notes)\n"])
    assert (await guide(tmp_path, "notes.py should skip twins", model)).files_changed == changed
