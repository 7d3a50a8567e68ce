"""/diff, /undo, /redo and /rewind."""

from prompt_toolkit.document import Document

from coding_agent.core.errors import UsageError
from coding_agent.frontends.restoring import Restoring
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.display.diffs import print_diff
from coding_agent.frontends.text import one_line
from coding_agent.workspace.checkpoints.restore import Restored, listed

MESSAGES_LISTED = 20


async def diff(context: Context, scope: str) -> None:
    if text := await context.session.workbench.checkpoints.diff(session=bool(scope)):
        print_diff(context.scrollback, text)
    else:
        context.scrollback.say("Nothing has changed." if scope else "The last turn changed nothing. Try /diff all.")


async def undo(context: Context, _: str) -> None:
    await _restoring(context).undo()


async def redo(context: Context, _: str) -> None:
    await _restoring(context).redo()


async def rewind(context: Context, choice: str) -> None:
    session, scrollback = context.session, context.scrollback
    typed = context.turns.typed
    tasks = {str(number): typed.get(turn.task, turn.task) for number, turn in enumerate(session.turns, 1)}
    if not tasks:
        raise UsageError("There is no earlier message in this conversation.")
    if not choice:
        scrollback.table([(number, one_line(task, 70)) for number, task in tasks.items()][-MESSAGES_LISTED:])
        if not (choice := await context.questions.ask("Go back to before which message? Its number, or Esc.")):
            return
    if choice not in tasks:
        raise UsageError(f"There is no message {one_line(choice, 20)}. They go from 1 to {len(tasks)}.")
    undone = await _restoring(context).undo_since(int(choice) - 1)
    if undone is None:
        scrollback.say("The conversation stays as it is.")
        return
    session.rewind(int(choice) - 1)
    context.turns.last_message = ""
    scrollback.say(f"The conversation is back to before message {choice}. {_describe_rewind(undone)}")
    if not context.draft.text:
        context.draft.document = Document(tasks[choice])


def _restoring(context: Context) -> Restoring:
    return Restoring(context.session, context.scrollback.say, context.questions.confirm)


def _describe_rewind(undone: list[Restored]) -> str:
    """Say which files are back as they were. Nothing is claimed of the files beyond what each undo has said."""
    if not undone:
        return "No change to a file was on record, so none was undone."
    left = [name for restored in undone for name in restored.left]
    return f"These are not: {listed(dict.fromkeys(left))}." if left else "So are the files named above."
