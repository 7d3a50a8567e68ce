"""The commands that hold no conversation: setup, doctor, undo, sessions and index."""

import time
from functools import partial

from coding_agent.core.settings import Settings
from coding_agent.frontends.error_boundary import FAILED
from coding_agent.frontends.plain import PlainUI, confirm, say, show
from coding_agent.frontends.resuming import describe_conversation
from coding_agent.frontends.signals import run_until_signalled
from coding_agent.frontends.text import count
from coding_agent.storage.conversations import leave_note, list_conversations


def run_subcommand(name: str, settings: Settings, source: str | None, force: bool) -> int:
    commands = {
        "setup": partial(_setup, source=source),
        "doctor": partial(_doctor),
        "undo": partial(_undo, force=force),
        "sessions": partial(_sessions),
        "index": partial(_index),
    }
    return run_until_signalled(commands[name](settings))


async def _setup(settings: Settings, source: str | None) -> int:
    from coding_agent.setup import run_setup

    ui = PlainUI()
    try:
        await run_setup(settings, ui, source)
    finally:
        ui.end_line()
    return 0


async def _doctor(settings: Settings) -> int:
    from coding_agent.setup.doctor import diagnose

    findings = await diagnose(settings, PlainUI())
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        show(f"{'ok ' if finding.ok else 'FIX'}  {finding.name:<{width}}  {finding.detail}")
        if finding.remedy:
            show(f"{'':<{width + 7}}{finding.remedy}")
    return 0 if all(finding.ok for finding in findings) else FAILED


async def _undo(settings: Settings, force: bool) -> int:
    from coding_agent.app import open_workbench

    async with open_workbench(settings) as workbench:
        restored = await workbench.checkpoints.undo(force)
        if restored.conflicts and not force:
            say(restored.describe())
            if not await confirm("Undo anyway, and discard those changes?"):
                say("`coding-agent undo --force` discards them.")
                return FAILED
            restored = await workbench.checkpoints.undo(force=True)
    show(restored.describe())
    leave_note(settings.project, restored.task, restored.for_the_model())
    return 0


async def _sessions(settings: Settings) -> int:
    conversations = list_conversations(settings.project)
    for conversation in conversations:
        show(f"{conversation.id}  {describe_conversation(conversation)}")
    if not conversations:
        say(f"There is no conversation in {settings.project} yet.")
    return 0


async def _index(settings: Settings) -> int:
    from coding_agent.app import open_workbench
    from coding_agent.code.index.search import MAX_FILES
    from coding_agent.providers.ollama.embeddings import find_embedder

    started, ui = time.monotonic(), PlainUI()
    embedder = await find_embedder(settings) if settings.embeddings else None
    async with open_workbench(settings, embedder) as workbench:
        await workbench.index.refresh(ui.progress)
        files = (await workbench.tree.files())[:MAX_FILES]
        ui.end_line()
        show(f"The index is up to date: {count(len(files), 'file')} in {time.monotonic() - started:.1f} s.")
        if workbench.index.notice:
            say(workbench.index.notice)
    return 0
