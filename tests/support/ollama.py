"""A scripted Ollama server.

with ScriptedOllama(call("read_file", path="a.py"), say("It adds.")) as server:
    ...  # Use server.settings(project) in this process, or server.environment in a child.
assert "def add" in server.results[0]
"""

import hashlib
import json
import re
import zlib
from dataclasses import dataclass

from coding_agent.core.settings import Settings
from coding_agent.providers.ollama.versions import parse_version
from tests.support.server import ScriptedServer, call, drop, fail, hang, pieces, say, together

__all__ = ["MODEL", "Model", "ScriptedOllama", "call", "drop", "fail", "hang", "say", "together"]

MODEL = "scripted:30b"


@dataclass(frozen=True)
class Model:
    name: str = MODEL
    parameters: int = 30_000_000_000
    capabilities: tuple = ("completion", "tools")
    family: str = "llama"
    trained_window: int = 131_072
    size: int = 2**30
    system: str = ""
    num_ctx: int | None = None
    options: str = ""  # Further PARAMETER lines, as /api/show gives them.
    parser: str = ""
    closes_replies: bool = False  # Whether its template ends a final assistant message.
    template: str = "{{ .Tools }}{{ .Messages }}"
    loses_tools: bool = False  # Whether its prompt has the tools only when a user message comes last.
    largest_window: int | None = None  # A larger one fails for lack of memory.
    remote_host: str = ""
    format: str = "gguf"
    thinking: dict | None = None  # The values that it takes for `think`, as newer servers list them.
    prefill_opening: str = ""  # What its template adds when an assistant message comes last.
    reply_opening: str = ""  # What its template adds otherwise.
    layout: dict | None = None  # Further metadata, without the family's prefix.
    finetune: str = ""
    requires: str = "0"  # The oldest server that may pull it.

    def details(self):
        return {"family": self.family, "format": self.format, "parameter_size": f"{self.parameters / 1e9:.1f}B"}

    def listing(self):
        fields = {"name": self.name, "model": self.name, "size": self.size, "details": self.details()}
        digest = hashlib.sha256(repr(self).encode()).hexdigest()
        return without_empty(fields | {"digest": digest, "remote_host": self.remote_host})

    def description(self, verbose=False):
        facts = {"general.architecture": self.family, "general.parameter_count": self.parameters}
        facts |= without_empty({"general.finetune": self.finetune})
        for key, value in ({"context_length": self.trained_window} | (self.layout or {})).items():
            facts[f"{self.family}.{key}"] = None if isinstance(value, list) and not verbose else value
        fields = {
            "capabilities": self.capabilities,
            "template": self.template,
            "thinking": self.thinking,
            "system": self.system,
            "parameters": f"num_ctx                        {self.num_ctx}" if self.num_ctx else self.options,
            "modelfile": f"FROM blob\nPARSER {self.parser}\n" if self.parser else "FROM blob\n",
            "details": self.details(),
            "remote_host": self.remote_host,
            "model_info": facts,
        }
        return without_empty(fields)


def without_empty(fields):
    return {key: value for key, value in fields.items() if value}


def prompt_tokens(body):
    return len(json.dumps([body["messages"], body.get("tools", [])], separators=(",", ":"))) // 4


class ScriptedOllama(ScriptedServer):
    """`models` are installed, and those in `registry` can be pulled. Warm-ups and probes use none of the script."""

    version = "0.24.0"
    TOO_OLD = "\nThe model you are attempting to pull requires a newer version of Ollama.\n"

    def __init__(self, *script, models=None, registry=()):
        self.models = {model.name: model for model in ([Model()] if models is None else models)}
        self.registry = {model.name: model for model in registry}
        self.chats = []  # The body of every chat request, warm-ups, probes and overflows too.
        self.loaded = {}  # The window of each model in memory.
        self.blobs, self.created = {}, []
        super().__init__(*script)

    def settings(self, project, **fields):
        return Settings(**{"project": project, "host": self.url, "model": next(iter(self.models), None), **fields})

    @property
    def environment(self):
        return {"OLLAMA_HOST": self.url, "CODING_AGENT_MODEL": next(iter(self.models))}

    @property
    def sent(self):
        """All the text that reached the model."""
        return "\n".join(message["content"] for body in self.requests for message in body["messages"])

    @property
    def results(self):
        """The tool results in the last request."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def route(self, exchange):
        endpoint = exchange.path.split("/")[2]
        if endpoint not in ("show", "chat", "generate", "embed"):
            return getattr(self, f"on_{endpoint}")(exchange)
        name = exchange.body["model"]
        if model := self.models.get(name) or self.models.get(f"{name}:latest"):
            return getattr(self, f"on_{endpoint}")(exchange, model)
        return exchange.json({"error": f"model '{name}' not found"}, 404)

    def on_version(self, exchange):
        exchange.json({"version": self.version})

    def on_tags(self, exchange):
        exchange.json({"models": [model.listing() for model in self.models.values()]})

    def on_ps(self, exchange):
        running = [self.models[name].listing() | {"context_length": size} for name, size in self.loaded.items()]
        exchange.json({"models": [entry | {"size_vram": 0} for entry in running]})

    def on_show(self, exchange, model):
        exchange.json(model.description(exchange.body.get("verbose")))

    def on_embed(self, exchange, model):
        """Texts that share words get similar vectors."""
        vectors = [[0.0] * 64 for _ in exchange.body["input"]]
        for vector, text in zip(vectors, exchange.body["input"], strict=True):
            for word in re.findall(r"[a-z]+", text.lower()):
                vector[zlib.crc32(word.encode()) % 64] += 1
        exchange.json({"embeddings": vectors})

    def on_pull(self, exchange):
        exchange.json({"status": "pulling manifest"})
        if not (model := self.registry.get(exchange.body["model"])):
            return exchange.json({"error": "pull model manifest: file does not exist"})
        if parse_version(model.requires) > parse_version(self.version):
            return exchange.json({"error": f"pull model manifest: 412: {self.TOO_OLD}"})
        for done in (0, model.size // 2, model.size):
            exchange.json({"status": "pulling 0a1b", "digest": "sha256:0a1b", "total": model.size, "completed": done})
        self.models[model.name] = model
        return exchange.json({"status": "success"})

    def on_blobs(self, exchange):
        digest = exchange.path.rpartition("/")[2]
        if exchange.command == "POST":
            self.blobs[digest] = exchange.content
        exchange.write(b"", 200 if digest in self.blobs else 404)

    def on_create(self, exchange):
        self.created.append(exchange.body)
        if self.script and (reply := self.script.popleft()).error:
            return exchange.json({"error": reply.error})
        name = f"{exchange.body['model']}:latest"
        self.models[name] = Model(name)
        return exchange.json({"status": "success"})

    def on_generate(self, exchange, model):
        exchange.json({"response": self.next_reply(exchange.body).text, "done": True})

    def on_chat(self, exchange, model):
        body = exchange.body
        self.chats.append(body)
        window = body["options"]["num_ctx"]
        if window > (model.largest_window or window):
            error = "model requires more system memory (21.3 GiB) than is available (7.9 GiB)"
            return exchange.json({"error": error}, 500)
        if body.get("tools") and "tools" not in model.capabilities:
            return exchange.json({"error": f"{model.name} does not support tools"}, 400)
        self.loaded[model.name] = window
        if body.get("_debug_render_only"):
            tools = [] if model.loses_tools and body["messages"][-1]["role"] != "user" else body.get("tools")
            shown = json.dumps([tools, body["messages"]]) + ("<end>" if model.closes_replies else "")
            prefilled = body["messages"][-1]["role"] == "assistant"
            shown = model.prefill_opening + shown if prefilled else shown + model.reply_opening
            return exchange.json({"done": True, "_debug_info": {"rendered_template": shown}})
        if prompt_tokens(body) > window:
            return exchange.json({"error": "the input length exceeds the context length"}, 400)
        warm_up = not body["messages"] or body["options"].get("num_predict") == 1
        return self.play(exchange, say("") if warm_up else self.next_reply(body))

    def play(self, exchange, reply):
        parts = [{"thinking": piece} for piece in pieces(reply.thinking)]
        parts += [{"content": piece} for piece in pieces(reply.text)]
        parts += [{"tool_calls": [{"function": {"name": name, "arguments": given}}]} for name, given in reply.calls]
        for part in parts:
            exchange.json({"message": {"role": "assistant", "content": "", **part}, "done": False})
        if reply.error:
            exchange.json({"error": reply.error}, reply.status)
        elif reply.ending == "hung":
            exchange.wait_for_the_client_to_leave()
        elif reply.ending == "dropped":
            exchange.write(b"")
        else:
            counts = {"prompt_eval_count": prompt_tokens(exchange.body), "eval_count": len(parts)}
            times = {"prompt_eval_duration": 10**8, "eval_duration": 10**8}
            exchange.json({"done": True, "done_reason": "length" if reply.cut_off else "stop", **counts, **times})
