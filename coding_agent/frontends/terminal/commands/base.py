"""What a slash command is, and what it may use."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from prompt_toolkit.buffer import Buffer

from coding_agent.frontends.modes import Modes
from coding_agent.frontends.terminal.display.printer import TurnPrinter
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.input.questions import Questions
from coding_agent.frontends.terminal.turns import Turns
from coding_agent.frontends.terminal.warmup import WarmUp
from coding_agent.session import Session


@dataclass(frozen=True)
class Context:
    session: Session
    scrollback: Scrollback
    printer: TurnPrinter
    questions: Questions
    turns: Turns
    modes: Modes
    warm_up: WarmUp
    draft: Buffer
    commands: Mapping[str, "SlashCommand"]


@dataclass(frozen=True)
class SlashCommand:
    run: Callable[[Context, str], Awaitable[object]]
    purpose: str
    argument: str = ""  # As /help shows it. Empty if the command takes none.
    choices: tuple[str, ...] = ()  # The only arguments that it takes, if they are few.
    any_time: bool = False  # It runs at once during a turn. It must ask nothing, and leave the turn alone.
