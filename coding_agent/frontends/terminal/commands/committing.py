"""/commit: the agent's changes alone, with a message that the model offers, past the repository's hooks."""

import asyncio
import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from coding_agent.core.errors import AgentError
from coding_agent.core.messages import Message
from coding_agent.frontends.tasks.review import diff_between
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.display.scrollback import literal
from coding_agent.frontends.text import one_line
from coding_agent.session import Session
from coding_agent.workspace.checkpoints.recorder import TurnChanges
from coding_agent.workspace.checkpoints.restore import listed
from coding_agent.workspace.commit import CommitPlan, Hook, HookFailed, make_commit, plan_commit
from coding_agent.workspace.running.output import shorten
from coding_agent.workspace.running.processes import Process

NO_VERIFY = "--no-verify"
MAX_DIFF_TOKENS = 2000  # On a CPU, each thousand may take a minute to read.
MAX_MESSAGE_TOKENS = 60
MAX_SUBJECT_LENGTH = 100
MAX_OUTPUT_BYTES = 100_000

_QUESTION = (
    "Write the commit message for this diff: one line of under 72 characters that says what it does. "
    "Reply with that line alone, and call no tool."
)
_FORMAT = {"type": "object", "properties": {"message": {"type": "string"}}, "required": ["message"]}
_LABEL = re.compile(r"^[#*\s]*(commit message|message|subject)\**:\**", re.IGNORECASE)


async def commit(context: Context, argument: str) -> None:
    uncommitted = context.turns.uncommitted
    scrollback = context.scrollback
    turns = await uncommitted.turns(context.session.workbench.checkpoints)
    plan = await _plan(context, turns)
    if not plan.entries:
        scrollback.say("The agent has no changes to commit.")
        return
    scrollback.say(await asyncio.to_thread(plan.summary))
    scrollback.gap()
    draft = argument.removeprefix(NO_VERIFY).strip() or uncommitted.message
    try:
        draft = draft or await suggest_message(context.session, plan)
    except AgentError as error:
        scrollback.say(f"The model wrote no message: {error}", "yellow")
    draft = draft or _from_tasks(turns)
    message = await context.questions.ask("Edit the message. Enter commits; Esc cancels.", draft=draft)
    if not message:
        uncommitted.message = ""
        scrollback.say("Nothing was committed, since the message is empty.")
        return
    uncommitted.message = message
    run_hook = None if argument.startswith(NO_VERIFY) else partial(_run_hook, context)
    try:
        made = await make_commit(plan, message, run_hook)
    except HookFailed as failure:
        raise AgentError(f"{failure} Fix that and /commit again, or skip hooks with /commit {NO_VERIFY}.") from None
    uncommitted.forget(turns, plan.paths)
    if made.withheld:
        names = listed(made.withheld)
        scrollback.say(f"What a hook staged in these is left out, as they hold work of yours: {names}.", "yellow")
    scrollback.say(f"Committed {made.id}: {made.subject}")


async def _plan(context: Context, turns: list[TurnChanges]) -> CommitPlan:
    session = context.session
    changes = [change for turn in turns for change in turn.changes]
    plan = await asyncio.to_thread(plan_commit, session.settings.project, changes)
    if unsure := plan.paths & {path for turn in turns for path in turn.unsure}:
        names = listed(sorted(map(session.workbench.paths.display, unsure)))
        context.scrollback.say(f"These changed while a command ran, so some may be your own work: {names}.")
        if not await context.questions.confirm("Commit those too?"):
            sure = [change for turn in turns for change in turn.changes if change.path not in turn.unsure]
            plan = await asyncio.to_thread(plan_commit, session.settings.project, sure)
    for name, reason in plan.left_out.items():
        context.scrollback.say(f"Leaving out {name}: {reason}.", "yellow")
    return plan


async def suggest_message(session: Session, plan: CommitPlan) -> str:
    """Return the model's line, or nothing. The question follows the conversation, which keeps the server's cache."""
    question = Message("user", await asyncio.to_thread(_question, session, plan))
    constrained = session.protocol.name == "guided" and session.provider.model.constrains
    schema = _FORMAT if constrained else None
    reply = await session.window.ask(
        session.protocol, (question,), max_tokens=MAX_MESSAGE_TOKENS, brief=True, shown=False, format=schema
    )
    return "" if reply.message.calls else subject_in(reply.message.content)


def _question(session: Session, plan: CommitPlan) -> str:
    budget = session.workbench.budget
    room = budget.size(min(budget.result, MAX_DIFF_TOKENS))
    parts = [diff_between(session.workbench, plan.base(), plan.tree(), room) or plan.summary()]
    if earlier := plan.recent_subjects():
        parts.append(f"Follow the style of the latest commits:\n{earlier}")
    return "\n\n".join([*parts, _QUESTION])


def subject_in(reply: str) -> str:
    """Return the message in a reply, without the fence, quotes, label or lead-in that a model may add."""
    with suppress(ValueError, KeyError, TypeError):
        reply = str(json.loads(reply)["message"])
    for line in reply.splitlines():
        subject = _LABEL.sub("", line).strip()
        if not subject or subject.startswith("```") or subject.endswith(":"):
            continue
        if subject.startswith(("{", "<", "[{")):  # A call written as text, or JSON that was cut off.
            return ""
        if subject[0] in "\"'`" and subject.count(subject[0]) == 2 and subject[-1] == subject[0]:
            subject = subject[1:-1]
        return one_line(subject.removesuffix("."), MAX_SUBJECT_LENGTH)
    return ""


def _from_tasks(turns: list[TurnChanges]) -> str:
    tasks = dict.fromkeys(turn.task.partition("\n")[0].rstrip(".") for turn in turns)
    subject = one_line("; ".join(tasks), 72)
    return subject[:1].upper() + subject[1:]


async def _run_hook(context: Context, hook: Hook) -> bool:
    """Run a hook as `git commit` would, outside the sandbox. The model hears why one refused, so it can mend that."""
    if await _was_changed(context, hook.path.parent):
        question = f"The agent changed the hooks in {hook.path.parent}. Run {hook.path.name}, outside the sandbox?"
        if not await context.questions.confirm(question):
            return False
    context.scrollback.say(f"Running the {hook.path.name} hook", "dim")
    process = await Process.start(hook.argv, hook.folder, hook.environment, MAX_OUTPUT_BYTES)
    context.printer.follow(process.output.text)
    try:
        exit_code = await process.wait(None)
    finally:
        await process.stop()
        context.printer.follow(None)
        if output := process.output.text().rstrip():
            context.scrollback.verbatim(literal(output))
    if exit_code and hook.can_refuse:
        budget = context.session.workbench.budget
        masked = context.session.workbench.paths.secrets.mask(output)
        told = shorten(masked, budget.size(budget.result) // 2)
        context.session.tell(f"The user tried to commit your changes, and the {hook.path.name} hook refused:\n{told}")
    return exit_code == 0


async def _was_changed(context: Context, folder: Path) -> bool:
    turns = await context.turns.uncommitted.turns(context.session.workbench.checkpoints)
    return any(change.path.is_relative_to(folder) for turn in turns for change in turn.changes)
