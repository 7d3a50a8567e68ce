"""/retry, /clear, /resume, /copy, /compact, /context and /init."""

import asyncio

from coding_agent.core.errors import UsageError
from coding_agent.frontends.resuming import describe_conversation
from coding_agent.frontends.terminal.clipboard import copy_by_program, copy_request
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.text import count, printable
from coding_agent.storage.conversations import find_conversation, list_conversations

INIT_TASK = (
    "Create AGENTS.md, a guide to this project for a coding agent, in under 30 lines: what it is, "
    "the commands to build and test it, its layout and its conventions. State only what its files show."
)
BAR_WIDTH = 20


async def retry(context: Context, _: str) -> None:
    earlier = (step.task for step in reversed(context.session.history.steps) if step.task)
    task = context.turns.last_message or next(earlier, "")
    if not task:
        raise UsageError("There is no task to send again.")
    await context.turns.run(task)


async def clear(context: Context, _: str) -> None:
    context.session.clear()
    context.scrollback.say("This is a new conversation. The last one is kept for /resume.")


async def resume(context: Context, opening: str) -> None:
    session = context.session
    if opening:
        wanted: str | None = find_conversation(session.settings.project, opening).stem
    else:
        wanted = await _pick_conversation(context)
    if wanted is None:
        return
    if wanted == session.id:
        raise UsageError("That is this conversation.")
    await context.warm_up.stop()
    session.resume(wanted)
    context.turns.last_message = ""
    context.printer.print_conversation(session.history.steps, session.todos)
    await context.warm_up.start()


async def _pick_conversation(context: Context) -> str | None:
    listed = await asyncio.to_thread(list_conversations, context.session.settings.project)
    others = [conversation for conversation in listed if conversation.id != context.session.id]
    if not others:
        raise UsageError("This project has no other conversation.")
    chosen = await context.questions.choose("Resume which?", [describe_conversation(other) for other in others])
    return None if chosen is None else others[chosen].id


async def copy(context: Context, _: str) -> None:
    answer = printable(context.printer.last_answer)  # It may be pasted into a terminal.
    if not answer:
        raise UsageError("There is no answer to copy yet.")
    if await asyncio.to_thread(copy_by_program, answer):
        context.scrollback.say(f"Copied the last answer, {count(len(answer), 'character')}.")
    else:
        context.scrollback.output.write_raw(copy_request(answer))
        context.scrollback.say("Asked the terminal to copy the last answer. Not every terminal allows that.")


async def compact(context: Context, _: str) -> None:
    await context.session.compact()


async def show_context(context: Context, _: str) -> None:
    session = context.session
    parts = session.window.usage(session.protocol)
    window = session.provider.model.window
    parts["free"] = max(window - sum(parts.values()), 0)
    bars = {part: "█" * round(BAR_WIDTH * tokens / window) for part, tokens in parts.items()}
    context.scrollback.table([(part, f"{tokens:>7,} {bars[part]}") for part, tokens in parts.items()])
    context.scrollback.say(f"Estimated tokens, in a window of {window:,}.", "dim")


async def init(context: Context, _: str) -> None:
    file = context.session.settings.project / "AGENTS.md"
    if file.exists():
        raise UsageError("AGENTS.md exists already. To change it, say how in a task.")
    await context.turns.run(INIT_TASK)
    if file.exists():
        context.scrollback.say("AGENTS.md is followed from the next conversation on (/clear).", "dim")
