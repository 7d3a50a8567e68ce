"""A turn's events, as lines in the scrollback."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from rich.text import Text

from coding_agent.core import events
from coding_agent.core.history import Step, Todo, TurnReport
from coding_agent.frontends.record import describe_ending, describe_work, unstreamed_part
from coding_agent.frontends.terminal.display.calls import CallPrinter, call_line, call_mark
from coding_agent.frontends.terminal.display.headings import name_call
from coding_agent.frontends.terminal.display.markdown import MarkdownStream
from coding_agent.frontends.terminal.display.scrollback import Scrollback, hanging, indented, literal
from coding_agent.frontends.text import count, duration, one_line, printable

MESSAGE_LINES = 12
THOUGHT_SHOWN = 200
LIVE_CHARACTERS = 2000
RECENT_TURNS = 3
RECENT_CALLS = 5
_TODO_MARKS = {"pending": ("[ ] ", ""), "in_progress": ("[>] ", "bold cyan"), "completed": ("[x] ", "dim")}


class TurnPrinter:
    def __init__(self, scrollback: Scrollback) -> None:
        self.calls = CallPrinter(scrollback)
        self.last_answer = ""
        self._scrollback = scrollback
        self._markdown = MarkdownStream(scrollback)
        self._reply = self._last_reply = self._thought = ""
        self._started = 0.0
        self._followed: Callable[[], str] = self.calls.watcher.tail

    @property
    def unfinished(self) -> str:
        """The part of the reply that may still change, and so is not printed yet."""
        return printable(self._markdown.unfinished[-LIVE_CHARACTERS:])

    @property
    def running_output(self) -> str:
        """The end of what the running command has printed."""
        return printable(self._followed().rstrip()[-LIVE_CHARACTERS:])

    @property
    def thought(self) -> str:
        """The end of what the model is thinking. Only the transcript keeps it."""
        return printable(" ".join(self._thought[-THOUGHT_SHOWN:].split()))

    def unprinted(self) -> Iterator[Text]:
        """What is still arriving, for the end of the transcript."""
        yield from indented(self._thought, "dim italic")()
        yield from indented(self._markdown.unfinished or self._followed(), "")()

    def __call__(self, event: events.Event) -> None:
        self._print_event(event)
        self.calls(event)
        if isinstance(event, events.TurnEnded):
            self._print_ending(event.report)
        self._scrollback.redraw()

    def _print_event(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted():
                self._started = time.monotonic()
            case events.TextStreamed(text, thinking=True):
                self._thought += text
            case events.TextStreamed(text):
                self._stream(text)
            case events.ReplyFinished() | events.CallStarted() | events.TurnEnded():
                self._end_reply()
            case events.TodosChanged(todos):
                self.print_todos(todos)
            case events.Steered(text):
                self.print_message(text)
            case events.Compacted(_, before, after) if before:
                self._scrollback.say(f"Compacted the conversation from {before:,} to {after:,} tokens.", "dim")
            case events.Notice(text, warning):
                self._end_reply()
                self._scrollback.say(text, "yellow" if warning else "dim")

    def follow(self, output: Callable[[], str] | None) -> None:
        """Keep the end of the user's own command in view. None goes back to the agent's commands."""
        self._followed = output or self.calls.watcher.tail

    def print_message(self, text: str) -> None:
        """What the user sent."""
        lines = text.split("\n")
        if len(lines) > MESSAGE_LINES + 1:
            lines[MESSAGE_LINES:] = [f"… {count(len(lines) - MESSAGE_LINES, 'more line')}"]
        self._scrollback.gap()
        with self._scrollback.folded(lambda: [literal(f"> {text}", "bold")]):
            self._scrollback.print(hanging(Text("> ", "bold cyan"), literal("\n".join(lines), "bold")))
        self._scrollback.gap()

    def print_todos(self, todos: Sequence[Todo]) -> None:
        self._scrollback.gap()
        for todo in todos:
            mark, style = _TODO_MARKS[todo.status]
            self._scrollback.print(hanging(Text(mark, style), literal(todo.text, style)))
        self._scrollback.gap()

    def print_conversation(self, steps: Sequence[Step], todos: Sequence[Todo]) -> None:
        """Where a resumed conversation left off. The transcript gets all of it."""
        steps = [step for step in steps if not step.hidden]
        starts = [index for index, step in enumerate(steps) if step.task]
        turns = [steps[start:end] for start, end in pairwise([*starts, len(steps)])]
        with self._scrollback.folded(lambda: _in_full(steps)):
            if earlier := turns[:-RECENT_TURNS]:
                self._scrollback.say(f"… {count(len(earlier), 'earlier turn')} · Ctrl-O shows all", "dim")
            for turn in turns[-RECENT_TURNS:]:
                self._print_past_turn(turn)
        if any(todo.status != "completed" for todo in todos):
            self.print_todos(todos)

    def _print_past_turn(self, steps: Sequence[Step]) -> None:
        self.print_message(steps[0].task)
        calls = [pair for step in steps for pair in zip(step.calls, step.results, strict=False)]
        if earlier := calls[:-RECENT_CALLS]:
            self._scrollback.say(f"… {count(len(earlier), 'earlier call')}", "dim")
        for call, result in calls[-RECENT_CALLS:]:
            self._scrollback.print(hanging(call_mark(result), call_line(*name_call(call), result)))
        self.last_answer = next((step.text for step in reversed(steps) if step.text), "")
        self._stream(self.last_answer)
        self._end_reply()
        self._last_reply = ""

    def _stream(self, text: str) -> None:
        self._end_thought()
        if not self._reply:
            self._scrollback.gap()
        self._reply += text
        self._markdown.feed(text)

    def _end_thought(self) -> None:
        if self._thought.strip():
            self._scrollback.record(indented(f"Thinking: {self._thought.strip()}", "dim italic"))
        self._thought = ""

    def _end_reply(self) -> None:
        self._end_thought()
        self._markdown.finish()
        if self._reply.strip():
            self._last_reply = self._reply
            self._scrollback.gap()
        self._reply = ""

    def _print_ending(self, report: TurnReport) -> None:
        if unseen := unstreamed_part(report, self._last_reply):
            self._stream(unseen)
            self._end_reply()
        self.last_answer = report.answer or self.last_answer
        self._last_reply = ""
        self._scrollback.gap()
        if report.stop_reason != "interrupted" and (ending := describe_ending(report)):  # The REPL says that itself.
            self._scrollback.say(ending, "red" if report.error else "yellow")
        files, *others = describe_work(report)
        self._print_record("─ ", f"{files} · {duration(time.monotonic() - self._started)}", "dim")
        command = one_line(report.check.command) if report.check else ""
        for line in others:
            if command and command in line:
                line = line.replace(command, self.calls.shortened(command))
            self._print_record("  ", line, "")

    def _print_record(self, mark: str, text: str, style: str) -> None:
        self._scrollback.print(hanging(Text(mark, "dim"), literal(text, style)))


def _in_full(steps: Sequence[Step]) -> Iterator[Text]:
    for step in steps:
        if message := step.task or step.correction:
            yield literal(f"\n> {message}\n", "bold")
        if step.text:
            yield literal(step.text)
        for call, result in zip(step.calls, step.results, strict=False):
            yield call_mark(result) + call_line(*name_call(call), result)
            yield from indented(f"{result.text}\n{result.diff}")()
