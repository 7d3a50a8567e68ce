"""The wait for a real model's first token, with and without the warm-up. It unloads the model twice a protocol."""

import argparse
import asyncio
import os
import time
from dataclasses import replace
from typing import Literal

from benchmarks.common import print_ratio, synthetic_project
from coding_agent.app import open_session
from coding_agent.core.errors import AgentError
from coding_agent.core.events import Event, ReplyFinished, Waiting
from coding_agent.core.settings import Settings
from coding_agent.providers.ollama.client import Client


async def unload(settings: Settings) -> None:
    async with Client(settings.host) as client:
        await client.ask("generate", {"model": settings.model, "keep_alive": 0})
    await asyncio.sleep(1)  # The server answers before the runner has gone.


async def first_token(settings: Settings, task: str, warm: bool) -> float:
    """Seconds from sending the task until the model starts to write."""
    started = asyncio.Event()

    def listen(event: Event) -> None:
        if event in (Waiting("thinking"), Waiting("writing")) or isinstance(event, ReplyFinished):
            started.set()

    async with await open_session(settings, [listen]) as session:
        await unload(settings)
        if warm:
            await session.warm_up()
        start = time.perf_counter()
        turn = asyncio.create_task(session.run(task))
        await asyncio.wait([turn, asyncio.create_task(started.wait())], return_when=asyncio.FIRST_COMPLETED)
        if not started.is_set():
            raise AgentError(turn.result().error)
        waited = time.perf_counter() - start
        turn.cancel()
        await asyncio.wait([turn])
    return waited


async def measure(settings: Settings, task: str, protocols: list[Literal["native", "guided"]]) -> None:
    for protocol in protocols:
        cold, warm = [await first_token(replace(settings, tool_calls=protocol), task, warm) for warm in (False, True)]
        print_ratio(f"first token, warm against cold, {protocol}", warm, cold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=os.environ.get("CODING_AGENT_MODEL"), help="default: CODING_AGENT_MODEL")
    parser.add_argument("--task", default="hi")
    parser.add_argument("--tool-calls", choices=("native", "guided"), nargs="+", default=["native", "guided"])
    options = parser.parse_args()
    if not options.model:
        print("Skipped: it needs a real model. Name one in CODING_AGENT_MODEL.")
        return
    with synthetic_project(200) as root:
        host = os.environ.get("OLLAMA_HOST")
        settings = Settings(root, host=host, model=options.model, context=8192, mode="plan", embeddings=False)
        try:
            asyncio.run(measure(settings, options.task, options.tool_calls))
        except AgentError as error:
            raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
