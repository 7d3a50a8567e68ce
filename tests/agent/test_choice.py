import pytest

from coding_agent.agent.choice import choose_protocol, protocol_reason
from coding_agent.agent.native.turn import CallsKeepFailing
from coding_agent.core.history import Ending, Task
from coding_agent.core.messages import SMALL_MODEL, ModelInfo


class Ends:
    def __init__(self, name, ending):
        self.name, self.ending = name, ending

    async def play(self, task):
        return self.ending


@pytest.mark.parametrize(
    ("setting", "fields", "name"),
    [
        ("auto", {"parameters": SMALL_MODEL - 1}, "guided"),
        ("auto", {"parameters": SMALL_MODEL, "native_tools": False}, "native"),
        ("auto", {"parameters": 10**9, "constrains": False}, "native"),
        ("auto", {}, "native"),
        ("native", {"parameters": 10**9}, "native"),
        ("guided", {"parameters": 10**11}, "guided"),
    ],
)
def test_the_first_choice(setting, fields, name):
    assert protocol_reason(setting, ModelInfo("m", "ollama", 8192, **fields))[0] == name


@pytest.mark.parametrize(
    ("setting", "constrains", "ending", "name"),
    [
        ("auto", True, CallsKeepFailing("native", "stuck"), "guided"),
        ("auto", True, Ending("native", "stuck"), "native"),
        ("auto", False, CallsKeepFailing("native", "stuck"), "native"),
        ("native", True, CallsKeepFailing("native", "stuck"), "native"),
    ],
)
async def test_only_failing_calls_move_auto_to_guided(setting, constrains, ending, name):
    model, notices = ModelInfo("m", "ollama", 8192, constrains=constrains), []
    protocol = choose_protocol(setting, model, Ends("native", ending), Ends("guided", Ending("guided")), notices.append)
    played = await protocol.play(Task("Go."))
    assert (played.answer, protocol.name, bool(notices)) == (name, name, name == "guided")
