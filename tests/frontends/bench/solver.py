"""A scripted model that solves the built-in tasks with its own calls, and is of no use when guided."""

from collections import deque

from coding_agent.frontends.bench.tasks import built_in_tasks, substituted
from tests.support.ollama import ScriptedOllama, call, say, together

TASKS = built_in_tasks()


def solve(body):
    messages = body["messages"]
    asked = [task for task in TASKS if any(task.prompts[0] in message["content"] for message in messages)]
    if not (asked and body.get("tools")):
        return say("I cannot say.")
    [task] = asked
    if not task.solution or any(message["role"] == "tool" for message in messages):
        return say(task.reference_answer or "Done.")
    files = {name: text.encode() for name, text in task.project.files.items()}
    files |= substituted(files, task.plant)
    calls = [
        call("str_replace", path=name, old_str=files[name].decode(), new_str=content.decode())
        if name in files
        else call("write_file", path=name, content=content.decode())
        for name, content in substituted(files, task.solution).items()
    ]
    return together(*calls)


class SolvingOllama(ScriptedOllama):
    """`interfere` may give another reply to a request. Up to `gpu_window`, a model is wholly on the GPU."""

    def __init__(self, interfere=lambda body: None, gpu_window=0, **options):
        super().__init__(**options)
        self.script, self.gpu_window = deque([lambda body: interfere(body) or solve(body)] * 2000), gpu_window

    def on_ps(self, exchange):
        running = [self.models[name].listing() | {"context_length": size} for name, size in self.loaded.items()]
        for entry in running:
            entry["size_vram"] = int(entry["size"] * min(1, self.gpu_window / entry["context_length"]))
        exchange.json({"models": running})
