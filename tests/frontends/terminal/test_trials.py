from coding_agent.core.events import CallFinished, CallStarted
from coding_agent.core.history import CommandRun, ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.frontends.terminal.display.calls import CallPrinter
from coding_agent.frontends.terminal.display.scrollback import Scrollback


def test_a_trial_is_one_quiet_line_and_the_transcript_has_each(capsys):
    scrollback = Scrollback()
    printer = CallPrinter(scrollback)
    for exit_code in (1, 0, 0):
        call = ToolCall("run_command", {"cmd": "pytest", "trial": True})
        result = ToolResult("", summary=f"exit code {exit_code}", ran=CommandRun("pytest", exit_code))
        printer(CallStarted(call))
        printer(CallFinished(call, result))
    assert capsys.readouterr().out == "· Tried on a copy: pytest · exit code 1\n· Tried on a copy: pytest · ok\n"
    assert [line.plain.strip() for line in scrollback.transcript()] == ["Tried on a copy: pytest"] * 3
