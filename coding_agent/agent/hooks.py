"""The user's hooks, by the convention that other agents share: JSON on stdin, and status 2 refuses."""

import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coding_agent.core.actions import Action, Command, Edit, ExternalCall, Fetch, FileChange, Read, Verdict
from coding_agent.core.events import Listener, Notice
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import Json, ToolCall
from coding_agent.core.settings import Hook, HookEvent
from coding_agent.guard.policy import Guard
from coding_agent.guard.programs.launchers import naming_words
from coding_agent.guard.programs.wrappers import parts_of
from coding_agent.guard.shell.parts import Invocation
from coding_agent.workspace.checkpoints import Checkpoints
from coding_agent.workspace.encoding import readable_text
from coding_agent.workspace.running.filters import Filtered, run_filter

MAX_REASON_LENGTH = 2000
REFUSING_STATUS = 2

_PROJECT_VARIABLES = ("CODING_AGENT_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
_PROJECT_VARIABLE = re.compile(rf"\$\{{?({'|'.join(_PROJECT_VARIABLES)})\}}?")
_USUAL_NAMES = {"read_file": "Read", "list_dir": "LS", "search_code": "Grep", "glob": "Glob"}


@dataclass(frozen=True)
class Objections:
    """What the hooks of one event said. Each is "" if none did."""

    refusal: str = ""
    question: str = ""  # Why the user must be asked, although the guard would not.


@dataclass(frozen=True)
class _Use:
    """One use of a tool as a hook sees it. An edit is one use for each file."""

    names: tuple[str, ...]  # Ours first, then what other agents call it.
    input: Json


class Hooks:
    def __init__(
        self, hooks: Sequence[Hook], guard: Guard, checkpoints: Checkpoints, session_id: str, emit: Listener
    ) -> None:
        self._hooks = hooks
        self._guard = guard
        self._checkpoints = checkpoints
        self._session_id = session_id
        self._emit = emit

    async def before(self, calls: Sequence[ToolCall], action: Action, verdict: Verdict) -> Verdict:
        """Run the PreToolUse hooks on the action that these calls stand for. They can only make a verdict stricter."""
        if verdict.decision == "deny":
            return verdict
        objections = await self._run_all("PreToolUse", self._tool_runs("PreToolUse", calls, action, {}))
        if objections.refusal:
            return Verdict("deny", f"a hook of the user's says: {objections.refusal}")
        if objections.question:
            reason = f"{objections.question} {verdict.reason}".strip()
            return replace(verdict, decision="ask", reason=reason, rules=(), remedy="")
        return verdict

    async def after(self, calls: Sequence[ToolCall], action: Action, result: ToolResult) -> ToolResult:
        """Run the PostToolUse hooks, and add to the result what the model must hear of them."""
        if isinstance(action, Edit):  # The user may have refused some of its files.
            written = [change for change in action.changes if self._guard.paths.display(change.path) in result.changed]
            action = replace(action, changes=tuple(written))
        response = {"tool_response": {"status": result.status, "output": result.text}}
        runs = self._tool_runs("PostToolUse", calls, action, response)
        if not runs:
            return result
        changed: list[Path] = []
        if result.read_only:
            objections = await self._run_all("PostToolUse", runs)
        else:  # Such a hook often rewrites the file, and undo must still know it for the agent's.
            async with self._checkpoints.recording(None, named=result.changed) as recorded:
                objections = await self._run_all("PostToolUse", runs)
            changed = recorded.paths
        names = [self._guard.paths.display(path) for path in changed]
        lines = [result.text]
        lines += [f"A hook of the user's then changed {name}." for name in names if name in result.changed]
        if objections.refusal:
            lines.append(f"A hook of the user's objects: {objections.refusal}")
            self._emit(Notice(f"A PostToolUse hook objects: {objections.refusal}", warning=True))
        return replace(result, text="\n".join(lines), changed=tuple(dict.fromkeys([*result.changed, *names])))

    async def stop(self, answer: str, was_sent_back: bool) -> str:
        """Run the Stop hooks, and return why the turn must go on, or ""."""
        fields = {"stop_hook_active": was_sent_back, "last_assistant_message": answer}
        runs = [(hook, fields) for hook in self._hooks if hook.event == "Stop"]
        if not runs:
            return ""
        if not self._checkpoints.turn:  # A turn that changed nothing must not become one to undo.
            return (await self._run_all("Stop", runs)).refusal
        async with self._checkpoints.recording(None):
            return (await self._run_all("Stop", runs)).refusal

    def _tool_runs(
        self, event: HookEvent, calls: Sequence[ToolCall], action: Action, extra: Json
    ) -> list[tuple[Hook, Json]]:
        hooks = [hook for hook in self._hooks if hook.event == event]
        if not hooks or not calls or (isinstance(action, Edit) and action.restores):
            return []
        runs = []
        for use in _uses(calls, action, self._guard.paths.resolve):
            for hook in hooks:
                if name := _matching_name(hook, use):
                    runs.append((hook, {"tool_name": name, "tool_input": use.input} | extra))
        return runs

    async def _run_all(self, event: HookEvent, runs: Sequence[tuple[Hook, Json]]) -> Objections:
        refusals: list[str] = []
        question = ""
        for hook, fields in runs:
            objections = await self._run(hook, fields)
            question = question or objections.question
            if objections.refusal:
                refusals.append(objections.refusal)
            if refusals and event == "PreToolUse":
                break
        return Objections(_shortened("\n".join(dict.fromkeys(refusals)), MAX_REASON_LENGTH), question)

    async def _run(self, hook: Hook, fields: Json) -> Objections:
        root = self._guard.paths.root
        common = {
            "hook_event_name": hook.event,
            "session_id": self._session_id,
            "cwd": str(root),
            "permission_mode": self._guard.mode,
        }
        stdin = json.dumps(common | fields, ensure_ascii=False).encode(errors="replace") + b"\n"
        env = dict(os.environ) | dict.fromkeys(_PROJECT_VARIABLES, str(root))
        shell = [shutil.which("bash") or "/bin/sh", "-c", hook.command]
        run = await run_filter(shell, stdin, root, env, hook.timeout)
        if run.exit_code == 0:
            return _decision(run.stdout or b"")
        if run.exit_code == REFUSING_STATUS:
            return Objections(run.stderr or "It gave no reason.")
        return self._failure(hook, run)

    def _failure(self, hook: Hook, run: Filtered) -> Objections:
        """Any other status refuses nothing. But a hook that was stopped has not had its say, so the user decides."""
        name = f"The {hook.event} hook `{_shortened(hook.command, 80)}`"
        if run.exit_code is None:
            problem = f"{name} gave no answer in {hook.timeout} s."
            self._emit(Notice(problem, warning=True))
            return Objections(question=problem)
        if run.stderr or run.exit_code != 1:  # `grep -q WORD && exit 2` ends with a quiet 1 when all is well.
            self._emit(
                Notice(f"{name} failed with status {run.exit_code}. {_shortened(run.stderr, 300)}", warning=True)
            )
        return Objections()


def hook_scripts(hooks: Sequence[Hook], root: Path) -> list[Path]:
    """Return the files that the hooks run. Hooks are outside the sandbox, so whoever writes these is too."""
    scripts = []
    for hook in hooks:
        for part in parts_of(_PROJECT_VARIABLE.sub(".", hook.command), frozenset({root})):
            if isinstance(part, Invocation):
                scripts += [root / word for word in naming_words(part) if "/" in word or "." in word]
    return [Path(os.path.realpath(script)) for script in scripts]


def _decision(stdout: bytes) -> Objections:
    """Read a hook's answer in JSON. Its "allow" is not honoured: only the user's rules allow."""
    try:
        answer = json.loads(stdout)
    except (ValueError, RecursionError):
        return Objections()
    match answer:
        case {"hookSpecificOutput": {"permissionDecision": "deny"} as output}:
            return Objections(str(output.get("permissionDecisionReason") or "It gave no reason."))
        case {"decision": "block" | "deny"}:
            return Objections(str(answer.get("reason") or "It gave no reason."))
        case {"hookSpecificOutput": {"permissionDecision": "ask"} as output}:
            return Objections(question=f"A hook asks for approval. {output.get('permissionDecisionReason') or ''}")
    return Objections()


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]} [...] {text[-length // 2 :]}"


def _matching_name(hook: Hook, use: _Use) -> str:
    """Return the tool's name as the matcher has it, since a script may test for the same name. "" if none matches."""
    if hook.matcher in ("", "*"):
        return use.names[0]
    return next((name for name in use.names if re.fullmatch(hook.matcher, name)), "")


def _uses(calls: Sequence[ToolCall], action: Action, resolve: Callable[[str], Path]) -> list[_Use]:
    """Describe the action rather than the calls, so that a hook holds for every dialect and both protocols."""
    call = calls[0]
    match action:
        case Edit(changes):
            return [_edit_use(calls, change, resolve) for change in changes]
        case Command(text):
            return [_Use(("run_command", "Bash"), call.arguments | {"cmd": text, "command": text})]
        case Fetch(url):
            return [_Use((call.name, "web_fetch", "WebFetch"), call.arguments | {"url": url})]
        case ExternalCall(server, tool, arguments):
            return [_Use((call.name, f"mcp__{server}__{tool}"), arguments)]
        case Read(paths):
            place = {"file_path": str(paths[0])} if paths else {}
            return [_Use((call.name, _USUAL_NAMES.get(call.name, call.name)), call.arguments | place)]


def _edit_use(calls: Sequence[ToolCall], change: FileChange, resolve: Callable[[str], Path]) -> _Use:
    own = [call for call in calls if resolve(str(call.arguments.get("path", ""))) == change.path]
    names = [call.name for call in own or calls]
    arguments = own[0].arguments if own else {"path": str(change.path)}
    before = readable_text(change.before or b"")
    after = readable_text(change.after or b"")
    fields = arguments | {"file_path": str(change.path)}
    if change.before is None or (own and "write_file" in names):
        return _Use((*names, "write_file", "Write"), fields | {"content": after})
    old, new = _changed_lines(before, after)
    return _Use((*names, "str_replace", "Edit"), fields | {"old_string": old, "new_string": new})


def _changed_lines(before: str, after: str) -> tuple[str, str]:
    """Return both texts without the lines that they share at the start and at the end."""
    old = before.splitlines(keepends=True)
    new = after.splitlines(keepends=True)
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    return "".join(old[start : len(old) - end]), "".join(new[start : len(new) - end])


def _shared_length(first: list[str], second: list[str]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
