"""Driving an agent's command line through one prompt."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import ollama

from coding_agent.core.history import StopReason, TurnReport
from coding_agent.core.messages import Usage
from evals.catalog import EvalError, Task
from evals.scratch import Ended, Scratch, scratch_for

WINDOW = 8192
INDEX_SECONDS = 1800
AIDER_PROMPT_TOKENS = 1800  # Its instructions, and a map of the repository.
BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Turn:
    process: Ended
    answer: str
    prompt_tokens: int
    output_tokens: int
    stop_reason: StopReason
    confidence: str | None = None

    @property
    def report(self) -> TurnReport:
        stop_reason = "interrupted" if self.process.exit_code is None else self.stop_reason
        return TurnReport(self.answer, stop_reason, usage=Usage(self.prompt_tokens, self.output_tokens))


class Agent(Protocol):
    def prepare(self, scratch: Scratch) -> None:
        """What is done before the clock starts."""

    def ask(self, task: Task, turn: int, scratch: Scratch, seconds: float) -> Turn: ...


@dataclass(frozen=True)
class CodingAgent:
    command: list[str]
    model: str
    protocol: str
    config: dict[str, str]
    indexed: bool = False

    def prepare(self, scratch: Scratch) -> None:
        settings = "".join(f"{key} = {_toml(value)}\n" for key, value in self.config.items())
        _write(scratch.home / ".config/coding-agent/config.toml", settings)
        if self.indexed and (indexing := scratch.run([*self.command, "index"], INDEX_SECONDS)).exit_code != 0:
            raise EvalError(f"The project could not be indexed: {indexing.stderr}")

    def ask(self, task: Task, turn: int, scratch: Scratch, seconds: float) -> Turn:
        argv = [*self.command, "-p", task.prompts[turn], "--model", self.model, "--tool-calls", self.protocol]
        argv += ["--mode", "auto", "--context", str(WINDOW), "--output", "json", *(["--continue"] if turn else [])]
        process = scratch.run(argv, seconds)
        try:
            report = json.loads(process.stdout)
        except ValueError:
            return Turn(process, "", 0, 0, "error")
        if report["error"] and not report["session"]:  # A missing model or a wrong setting is no failed task.
            raise EvalError(f"The agent could not start: {report['error']}")
        usage = report["usage"]
        read, written = usage["prompt_tokens"], usage["output_tokens"]
        return Turn(process, report["answer"], read, written, report["stop_reason"], report.get("confidence"))


@dataclass(frozen=True)
class Bare:
    """The floor: the file and the user's words in one request, and the reply as the new file. It is handed the file."""

    model: str

    def prepare(self, scratch: Scratch) -> None:
        pass

    def ask(self, task: Task, turn: int, scratch: Scratch, seconds: float) -> Turn:
        (name,) = task.right_files
        path, language = scratch.project / name, task.project.language
        code = path.read_text(encoding="utf-8").strip("\n")
        question = f"{name}:\n```{language}\n{code}\n```\n\n{task.prompts[turn]}\n\nReply with the whole new file."
        messages = [
            {"role": "system", "content": "You are a careful programmer."},
            {"role": "user", "content": question},
            {"role": "assistant", "content": f"```{language}\n"},
        ]
        options = {"num_ctx": WINDOW, "temperature": 0, "num_predict": len(code) // 3 + 400, "stop": ["\n```"]}
        reply = ollama.Client(timeout=seconds).chat(self.model, messages, options=options)
        _write(path, f"{reply.message.content}\n")
        return Turn(Ended(0, "", ""), "", reply.prompt_eval_count or 0, reply.eval_count or 0, "answered")


@dataclass(frozen=True)
class Aider:
    """The baseline, with its own defaults for the model. It is handed the right files."""

    command: list[str]
    model: str

    def prepare(self, scratch: Scratch) -> None:
        model, home = f"ollama_chat/{self.model}", scratch.home
        # Without these, aider sizes the window by each request, and looks the model up online.
        settings = [{"name": model, "extra_params": {"num_ctx": WINDOW}}]
        metadata = {model: {"max_input_tokens": WINDOW, "litellm_provider": "ollama_chat", "mode": "chat"}}
        _write(home / ".aider.model.settings.yml", json.dumps(settings))
        _write(home / ".aider.model.metadata.json", json.dumps(metadata))

    def ask(self, task: Task, turn: int, scratch: Scratch, seconds: float) -> Turn:
        model, home = f"ollama_chat/{self.model}", scratch.home
        replies, events = _write(home / f"replies-{turn}.log", ""), _write(home / f"events-{turn}.jsonl", "")

        argv = [*self.command, "--model", model, "--message", _with_paths(task, turn), "--yes-always"]
        argv += ["--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"]
        argv += ["--no-auto-commits", "--no-gitignore", "--no-detect-urls", "--no-pretty", "--no-fancy-input"]
        argv += ["--llm-history-file", str(replies), "--analytics-log", str(events), "--restore-chat-history"]
        argv += ["--chat-history-file", str(home / "chat.log"), "--input-history-file", str(home / "input")]
        argv += ["--max-chat-history-tokens", str(WINDOW)]  # Or it summarises the chat after its edit, on the clock.
        confined = scratch.confine([*argv, *task.right_files], network=True)
        process = scratch.run(confined, seconds, LITELLM_LOCAL_MODEL_COST_MAP="True", PYTHONUNBUFFERED="1")

        last_reply = replies.read_text(encoding="utf-8").rpartition("LLM RESPONSE")[2]
        answer = "\n".join(re.findall(r"^ASSISTANT (.*)", last_reply, re.MULTILINE))
        sent = [json.loads(line)["properties"] for line in events.read_text(encoding="utf-8").splitlines()]
        read, written = (sum(event.get(key, 0) for event in sent) for key in ("prompt_tokens", "completion_tokens"))
        return Turn(process, answer, read, written, "answered" if answer else "error")


def fits_aider(task: Task) -> bool:
    """Whether the window holds the right files, and those to be edited again: aider has a model rewrite them whole."""
    with scratch_for(task) as scratch:
        files = scratch.snapshot()
    names = [*task.right_files, *{patch.file for patch in task.solution}]
    return AIDER_PROMPT_TOKENS + sum(len(files.get(name, b"")) for name in names) / BYTES_A_TOKEN <= WINDOW


def _with_paths(task: Task, turn: int) -> str:
    """Small models copy `path/to/` from aider's instructions. It corrects that only for a file outside any folder."""
    if not any("/" in name for name in task.right_files):
        return task.prompts[turn]
    paths = ", ".join(task.right_files)
    return f"{task.prompts[turn]}\n\nAbove any file listing, write its path exactly as it is here: {paths}"


def _toml(value: str) -> str:
    return value if re.fullmatch(r"true|false|\d+|\[.*\]", value) else json.dumps(value)


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
