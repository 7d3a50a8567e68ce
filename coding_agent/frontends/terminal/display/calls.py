"""Each finished call: a line for what it was, the output that matters, and what it changed."""

from collections.abc import Collection

from rich.text import Text

from coding_agent.core import events
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.frontends.record import SubTask, describe_result, is_trial, went_well
from coding_agent.frontends.terminal.display.diffs import print_diff
from coding_agent.frontends.terminal.display.excerpts import excerpt
from coding_agent.frontends.terminal.display.headings import name_call
from coding_agent.frontends.terminal.display.scrollback import Scrollback, hanging, indented, literal, more_lines
from coding_agent.frontends.text import count, one_line
from coding_agent.workbench import Workbench
from coding_agent.workspace.running.output import Output

TAIL_BYTES = 4000
DIFF_LINES = 24
MAX_OUTPUT_LENGTH = 140  # Of one line.
MAX_ERROR_LENGTH = 220
SHORT_CHECK = 40
SHORT_COMMAND = 70
_EDITS = ("apply_patch", "str_replace", "write_file")


class CommandWatcher:
    """A call's result is cut to the model's window, so the user's view is taken from the process itself."""

    def __init__(self) -> None:
        self.workbench: Workbench | None = None  # Set once the session is open.
        self._earlier: Output | None = None
        self._watching = False

    def watch(self) -> None:
        """Watch the next command that starts."""
        self._earlier = self.workbench.jobs.latest if self.workbench else None
        self._watching = True

    def tail(self) -> str:
        output = self._output()
        return self._redacted(output.end(TAIL_BYTES)) if output else ""

    def take(self) -> str:
        """Return all that the command has printed, and stop watching."""
        output = self._output()
        self._watching = False
        return self._redacted(output.text()) if output else ""

    def _output(self) -> Output | None:
        if not self._watching or self.workbench is None or self.workbench.jobs.latest is self._earlier:
            return None
        return self.workbench.jobs.latest

    def _redacted(self, text: str) -> str:
        assert self.workbench
        return self.workbench.paths.secrets.mask(text)


class CallPrinter:
    def __init__(self, scrollback: Scrollback) -> None:
        self.watcher = CommandWatcher()
        self._scrollback = scrollback
        self._sub_task = SubTask()
        self._announced: ToolCall | None = None  # The sub-task whose heading is printed.
        self._running: ToolCall | None = None
        self._check: ToolCall | None = None  # The running call, if it is the check.
        self._has_edited = False
        self._last_trial = ""
        self._commands_shown: set[str] = set()  # In this turn.
        self._proposed: Collection[str] = ()  # The files whose diff the user has seen in an approval of this reply.

    def __call__(self, event: events.Event) -> None:
        self._sub_task(event)
        match event:
            case events.TurnStarted():
                self._has_edited, self._proposed, self._last_trial = False, (), ""
                self._commands_shown.clear()
            case events.ReplyFinished():
                self._proposed = ()
            case events.CallStarted(call, is_check):
                self._running = call
                self._check = call if is_check else None
                self._announce_sub_task()
                self.watcher.watch()
            case events.CallFinished(call, result) if is_trial(call):
                self._print_trial(call, result)
            case events.CallFinished(call, result) if result.todos is None and not _is_part(call, result):
                self._print_call(call, result)
            case events.TurnEnded():
                self.print_output_so_far()
                self.watcher.take()

    def print_proposal(self, diff: str, files: Collection[str]) -> None:
        """A diff to approve, in full. It is not repeated once the edit is made."""
        self._proposed = files
        print_diff(self._scrollback, diff)

    def print_command(self, command: str) -> None:
        """A command to approve, in full."""
        self._commands_shown.add(one_line(command))
        self._scrollback.verbatim(Text.assemble(("$ ", "dim"), literal(command, "bold")))

    def print_output_so_far(self) -> None:
        """Of a command that was interrupted, or that failed and is about to be offered again."""
        output = self.watcher.take()
        if self._running and output.strip():
            verb, subject = name_call(self._running)
            self._scrollback.print(hanging(Text("✗ ", "red"), _heading(verb, self.shortened(subject, SHORT_COMMAND))))
            self._print_output(output, failed=True)
        self.watcher.watch()

    def shortened(self, command: str, limit: int = SHORT_CHECK) -> str:
        """Shorten a command that has been shown before. A long command is spelled out once in a turn."""
        was_shown = command in self._commands_shown
        self._commands_shown.add(command)
        return one_line(command, limit) if was_shown else command

    def _announce_sub_task(self) -> None:
        if (parent := self._sub_task.parent) and parent is not self._announced:
            self._announced = parent
            self._scrollback.print(hanging(Text("┌ ", "dim"), _heading(*name_call(parent))))

    def _print_trial(self, call: ToolCall, result: ToolResult) -> None:
        outcome = "ok" if went_well(result) else _outcome(result)
        command = one_line(name_call(call)[1], SHORT_CHECK)
        line = f"· Tried on a copy: {command} · {outcome}"
        in_full = indented(f"Tried on a copy: {call.arguments.get('cmd')}\n{self.watcher.take()}")
        with self._scrollback.folded(in_full):
            if line != self._last_trial:  # A program is often started both without the draft and with it.
                self._scrollback.say(line, "dim")
        self._last_trial = line

    def _print_call(self, call: ToolCall, result: ToolResult) -> None:
        mark = Text.assemble(("│ " if self._sub_task.parent else "", "dim"), call_mark(result))
        self._scrollback.print(hanging(mark, call_line(*self._name(call, result), result)))
        output = self.watcher.take()
        if result.ran and not self._sub_task.parent:
            self._print_output(output, failed=not went_well(result))
        else:
            self._scrollback.record(indented(result.text))
        self._print_changes(call, result)
        self._has_edited |= bool(result.changed) and call is not self._check

    def _name(self, call: ToolCall, result: ToolResult) -> tuple[str, str]:
        verb, subject = name_call(call)
        if call is self._announced:
            return verb, ""
        if call.name == "run_command":
            subject = self.shortened(subject, SHORT_CHECK if call is self._check else SHORT_COMMAND)
        elif result.changed and result.changed != (subject,) and call.name in _EDITS and verb != "Rename":
            verb, subject = "Edit", one_line(", ".join(result.changed))  # It tells of all the edits of its reply.
        if call is self._check:
            verb = "Check:" if self._has_edited else "Check before editing:"
        return verb, subject

    def _print_output(self, output: str, failed: bool) -> None:
        lines, hidden = excerpt(output, failed)
        limit = MAX_ERROR_LENGTH if failed else MAX_OUTPUT_LENGTH
        with self._scrollback.folded(indented(output)):
            for line in lines:
                cut = line if len(line) <= limit else line[:limit] + "…"
                self._scrollback.print(hanging(Text("  "), literal(cut, "" if failed else "dim")))
            if hidden:
                self._scrollback.verbatim(more_lines(hidden))

    def _print_changes(self, call: ToolCall, result: ToolResult) -> None:
        was_proposed = bool(self._proposed) and set(result.changed) <= set(self._proposed) and not result.ran
        if result.diff and not was_proposed and call.name != "revert":  # That diff stands just above.
            print_diff(self._scrollback, result.diff, DIFF_LINES)
        others = [name for name in result.changed if f"/{name}" not in result.diff] if result.ran else []
        if others:
            names = one_line(", ".join(others), 150)
            self._scrollback.print(hanging(Text("  "), literal(f"Changed {count(len(others), 'file')}: {names}")))
        if result.changed and not was_proposed:
            self._scrollback.gap()


def _is_part(call: ToolCall, result: ToolResult) -> bool:
    """Whether this is one of a reply's edits, whose outcome comes with the last of them."""
    return call.name in _EDITS and not result.changed and result.text.startswith(("Done in ", "Not done"))


def call_mark(result: ToolResult) -> Text:
    return Text("✓ ", "green") if went_well(result) else Text("✗ ", "red")


def call_line(verb: str, subject: str, result: ToolResult) -> Text:
    line = _heading(verb, subject)
    if outcome := _outcome(result):
        line.append_text(literal(f" · {outcome}", "dim" if went_well(result) else ""))
    return line


def _heading(verb: str, subject: str) -> Text:
    return Text.assemble(literal(verb, "bold"), literal(f" {subject}".rstrip()))


def _outcome(result: ToolResult) -> str:
    if result.ran:
        return "" if result.ran.exit_code == 0 else result.summary
    if result.status == "refused" and result.text.startswith("The user said no"):
        return f"you said no: {result.objection}" if result.objection else "you said no"
    return describe_result(result)
