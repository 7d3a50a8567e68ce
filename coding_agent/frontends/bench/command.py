"""`coding-agent bench`: a progress bar, and then a table or JSON."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version

from coding_agent.core.errors import UsageError
from coding_agent.core.messages import Json
from coding_agent.core.settings import Settings
from coding_agent.frontends.bench.measuring import ModelBench, TimeLimits, verify_checks
from coding_agent.frontends.bench.scores import PROTOCOLS, Measurement
from coding_agent.frontends.bench.tasks import built_in_tasks
from coding_agent.frontends.error_boundary import FAILED
from coding_agent.frontends.plain import PlainUI, say, show
from coding_agent.frontends.signals import run_until_signalled
from coding_agent.frontends.text import duration
from coding_agent.providers import connect
from coding_agent.providers.hosts import is_cloud_model
from coding_agent.setup import ready_model

VERSION = 1  # Of the JSON.
COLUMNS = ("Model", "Guided", "Native", "Reads/s", "Writes/s", "GPU window", "Auto uses", "Took")


def run_bench(settings: Settings, every_model: bool, as_json: bool) -> int:
    """However it ends, what was measured is printed."""
    results: list[Measurement] = []
    try:
        return run_until_signalled(_measure(settings, every_model, results))
    finally:
        if results:
            show(json.dumps(_report(results), indent=2) if as_json else _table(results))
        for result in results:
            if result.error:
                say(f"{result.name}: {result.error}")


async def _measure(settings: Settings, every_model: bool, results: list[Measurement]) -> int:
    ui, tasks = PlainUI(), built_in_tasks()
    await verify_checks(tasks[0])
    async with ready_model(settings, ui) as settings:
        for name in await _model_names(settings, every_model):
            ui.say(f"Measuring {name}, for under 10 minutes. Ctrl-C keeps what was measured.")
            results.append(Measurement(name))
            try:
                await ModelBench(replace(settings, model=name), tasks, results[-1], ui.progress, TimeLimits()).measure()
                ui.progress("done", 1, 1)
            finally:
                ui.end_line()
    return FAILED if any(result.error for result in results) else 0


async def _model_names(settings: Settings, every_model: bool) -> list[str]:
    """Return the models to measure. Only a model that is named, or that the user works with, may run up a bill."""
    provider = await connect(replace(settings, remember_model=False, tool_calls="guided"))
    try:
        if not every_model:
            return [provider.model.name]
        if provider.model.remote and settings.provider != "ollama":
            raise UsageError("--all is for installed models. Name one of this service's with --model.")
        return [name for name in await provider.list_models() if not is_cloud_model(name)]
    finally:
        await provider.close()


def _table(results: Sequence[Measurement]) -> str:
    rows = [COLUMNS, *map(_row, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", "Guided and Native are tasks passed. Speeds and the window are in tokens."])


def _row(result: Measurement) -> tuple[str, ...]:
    passes = (f"{passed} of {attempts}" if attempts else "-" for passed, attempts in map(result.passes, PROTOCOLS))
    figures = (result.reading, result.writing, result.gpu_window)
    shown = map(_figure, figures)
    return result.name, *passes, *shown, result.protocol or "as before", duration(result.seconds)


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value else "none"


def _report(results: Sequence[Measurement]) -> Json:
    """Return the results as JSON.

    It is meant to be shared, so it holds no path and no address, and so no error's text.
    """
    fields = {"version": VERSION, "agent_version": version("coding-agent"), "platform": sys.platform}
    return fields | {"models": list(map(_model_json, results))}


def _model_json(result: Measurement) -> Json:
    model = result.model
    return {
        "name": result.name.rpartition("/")[2] if result.name.startswith("/") else result.name,
        "digest": (model and model.digest) or None,
        "parameters": model and model.parameters,
        "window": model and model.window,
        "read_tokens_per_second": result.reading,
        "written_tokens_per_second": result.writing,
        "gpu_window": result.gpu_window,
        "protocol": result.protocol,
        "tasks": list(map(asdict, result.scores)),
        "seconds": result.seconds,
        "finished": result.finished,
    }
