"""/model, /think and /status."""

import re

from coding_agent.agent.choice import protocol_reason
from coding_agent.core.errors import UsageError
from coding_agent.frontends.terminal.commands.base import Context


async def choose_model(context: Context, name: str) -> None:
    session = context.session
    if not name or name.isdecimal():
        models = await session.provider.list_models()
        numbered = {str(number): model for number, model in enumerate(models, 1)}
        name = numbered.get(name, name) or await _pick_model(context, models)
    if not name:
        return
    await context.warm_up.stop()
    await session.switch_model(name)
    context.scrollback.say(f"The model is {session.provider.model.name}, with {session.protocol.name} tool calls.")
    await context.warm_up.start()


async def _pick_model(context: Context, models: list[str]) -> str:
    """Return the name of another model, or nothing."""
    current = context.session.provider.model.name
    if not models:
        raise UsageError("The server lists no models. Name one, as in /model NAME.")
    labels = [f"{model} (in use)" if model == current else model for model in models]
    chosen = await context.questions.choose("Which model?", labels, models.index(current) if current in models else 0)
    return "" if chosen is None or models[chosen] == current else models[chosen]


async def think(context: Context, level: str) -> None:
    provider = context.session.provider
    if not provider.model.thinks and level != "off":
        raise UsageError(f"{provider.model.name} has no thinking to switch.")
    provider.think = level or provider.think
    context.scrollback.say(f"Thinking is {provider.think or 'automatic'}.")


async def status(context: Context, _: str) -> None:
    session = context.session
    settings = session.settings
    model = session.provider.model
    sandbox = session.workbench.sandbox
    protocol, why = protocol_reason(settings.tool_calls, model)
    server = " at ".join(filter(None, [model.provider, settings.host and re.sub(r"[^/]*@", "", settings.host)]))
    rows = [
        ("project", str(settings.project)),
        *(("also open", str(folder)) for folder in session.workbench.paths.folders[1:]),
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
