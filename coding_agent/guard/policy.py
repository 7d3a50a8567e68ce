"""The guard: whether an action is allowed, needs approval, or is denied."""

from collections.abc import Callable, Iterable

from coding_agent.core.actions import Action, Command, Edit, ExternalCall, Fetch, Read, Verdict
from coding_agent.core.settings import Mode, SandboxSetting
from coding_agent.guard.commands import CommandPolicy
from coding_agent.guard.denied_commands import DeniedCommands
from coding_agent.guard.deny import forbidden, is_host
from coding_agent.guard.effects import Effects
from coding_agent.guard.paths import PathPolicy, Refusal, is_hook
from coding_agent.guard.rules import flags

MAX_WRITE_BYTES = 1_000_000  # Bytes by which one edit may grow a file.


class Guard:
    def __init__(
        self, paths: PathPolicy, mode: Mode, rules: Callable[[], Iterable[str]], sandbox: SandboxSetting
    ) -> None:
        self.mode = mode
        self.paths = paths
        self._rules = rules
        self._sandbox = sandbox
        self._effects = Effects(paths)
        self._denied_commands = DeniedCommands(paths)

    def judge(self, action: Action) -> Verdict:
        try:
            match action:
                case Read():
                    return self._judge_read(action)
                case Edit():
                    return self._judge_edit(action)
                case Command():
                    return self._judge_command(action)
                case Fetch():
                    return self._judge_fetch(action)
                case ExternalCall():
                    return self._judge_external(action)
        except Refusal as refusal:
            return Verdict("deny", str(refusal))

    def _judge_read(self, read: Read) -> Verdict:
        for path in read.paths:
            self.paths.readable(path)
        return Verdict("allow", read_only=True)

    def _judge_edit(self, edit: Edit) -> Verdict:
        if self.mode == "plan":
            return Verdict("deny", "Plan mode changes no files. Describe the change instead.")
        names = [self.paths.display(self.paths.writable(change.path)) for change in edit.changes]
        for name, change in zip(names, edit.changes, strict=True):
            if len(change.after or b"") - len(change.before or b"") > MAX_WRITE_BYTES:
                return Verdict("deny", f"{name} would grow by more than the limit of {MAX_WRITE_BYTES:,} bytes.")
        if hook := next(filter(is_hook, names), None):
            return Verdict("ask", f"{hook} sets up git hooks, which run outside the sandbox, so it needs approval.")
        for change in edit.changes:
            if change.path in self.paths.hook_scripts:
                name = self.paths.display(change.path)
                return Verdict("ask", f"A hook runs {name} outside the sandbox, so changing it needs approval.")
        if self.mode == "ask":
            return Verdict("ask", "Edits need approval in ask mode.", remedy="--mode edit")
        return Verdict("allow")

    def _judge_command(self, command: Command) -> Verdict:
        verdict = CommandPolicy(self._effects, self.mode, list(self._rules()), self._sandbox).judge(command)
        if verdict.decision == "deny":
            return verdict
        sandboxed = self._sandbox != "off" and not verdict.outside and verdict.masked
        if rule := self._denied_commands.broken_rule(command, sandboxed):
            return Verdict("deny", f"This command is not run: {forbidden(rule)}.")
        return verdict

    def _judge_fetch(self, fetch: Fetch) -> Verdict:
        """Judge a request for a web page.

        The address itself can carry code away, so no mode allows a request by itself.
        """
        if rule := self.paths.denied.fetching(fetch.host):
            return Verdict("deny", f"{fetch.host} is not read: {forbidden(rule)}.")
        hosts = [rule.removeprefix("web:") for rule in self._rules() if rule.startswith("web:")]
        if any(is_host(fetch.host, pattern) for pattern in hosts):
            return Verdict("allow", read_only=True)
        rule = f"web:{fetch.host}"
        reason = f"This sends a request to {fetch.host}, so it needs approval."
        return Verdict("ask", reason, read_only=True, rules=(rule,), remedy=flags([rule]))

    def _judge_external(self, call: ExternalCall) -> Verdict:
        if denied := self.paths.denied.calling(call.server, call.tool):
            return Verdict("deny", f"{call.tool} is not called: {forbidden(denied)}.")
        if self.mode == "plan":
            return Verdict("deny", "Plan mode calls no external tools.")
        rule = f"mcp:{call.server}:{call.tool}"
        if {rule, f"mcp:{call.server}"}.intersection(self._rules()):
            return Verdict("allow")
        reason = f"{call.tool} is a tool of the server {call.server}, outside the sandbox, so it needs approval."
        return Verdict("ask", reason, rules=(rule,), remedy=flags([rule]))
