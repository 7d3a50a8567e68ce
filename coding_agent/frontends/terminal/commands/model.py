"""/model, /think and /status."""

import re

from coding_agent.agent.choice import protocol_reason
from coding_agent.core.errors import UsageError
from coding_agent.frontends.terminal.commands.base import Context


async def choose_model(context: Context, name: str) -> None:
    session = context.session
    if not name or name.isdecimal():
        numbered = {str(number): model for number, model in enumerate(await session.provider.list_models(), 1)}
        if not name:
            marks = {session.provider.model.name: " (in use)"}
            context.scrollback.table([(number, model + marks.get(model, "")) for number, model in numbered.items()])
            context.scrollback.say("/model NAME or /model NUMBER switches.", "dim")
            return
        name = numbered.get(name, name)
    await context.warm_up.stop()
    await session.switch_model(name)
    context.scrollback.say(f"The model is {session.provider.model.name}, with {session.protocol.name} tool calls.")
    await context.warm_up.start()


async def think(context: Context, level: str) -> None:
    provider = context.session.provider
    if not provider.model.thinks and level != "off":
        raise UsageError(f"{provider.model.name} has no thinking to switch.")
    provider.think = level or provider.think
    context.scrollback.say(f"Thinking is {provider.think or 'automatic'}.")


async def status(context: Context, _: str) -> None:
    session = context.session
    settings, model, sandbox = session.settings, session.provider.model, session.workbench.sandbox
    protocol, why = protocol_reason(settings.tool_calls, model)
    server = " at ".join(filter(None, [model.provider, settings.host and re.sub(r"[^/]*@", "", settings.host)]))
    rows = [
        ("project", str(settings.project)),
        *(("also open", str(folder)) for folder in settings.add_dirs),
        ("model", model.name),
        ("server", f"{server}; code {'leaves' if model.remote else 'stays on'} this machine"),
        ("window", f"{model.window:,} tokens"),
        ("tool calls", f"{protocol}: {why}" if protocol == session.protocol.name else session.protocol.name),
        ("thinking", (session.provider.think or "automatic") if model.thinks else "none"),
        ("mode", session.workbench.guard.mode),
        ("sandbox", ": ".join(filter(None, [sandbox.state, sandbox.problem]))),
        ("check", settings.check or "the project's tests, if it has any"),
        ("conversation", session.id),
    ]
    context.scrollback.table(rows)
