"""The verdict on a command, given its effects, the mode, the allow rules and the sandbox."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coding_agent.core.actions import Command, Verdict
from coding_agent.core.settings import Mode, SandboxSetting
from coding_agent.guard import rules
from coding_agent.guard.effects import Effect, Effects
from coding_agent.guard.programs.outside import PACKAGES, Need

MAX_LENGTH = 32_000

_GIT_COMPARISON = re.compile(r"\bgit (\S+ ){,3}(status|diff|describe|ls-files)\b")
_HOUSEKEEPING = re.compile(r"\w+=|git|rm|rmdir|mv|cp|ln|mkdir|touch|chmod|sed|tee|cat|ls|grep|head|tail")


@dataclass(frozen=True)
class CommandPolicy:
    effects: Effects
    mode: Mode
    allowed: Sequence[str]
    sandbox: SandboxSetting

    def judge(self, command: Command) -> Verdict:
        if len(command.text) > MAX_LENGTH or "\0" in command.text:
            return Verdict("deny", f"A command must be text of at most {MAX_LENGTH} characters. Write a script.")
        effects = self.effects.of(command, sandboxed=self.sandbox != "off")
        if wreck := next((effect for effect in effects if effect.wreckage), None):
            return Verdict("deny", f"{_name(wreck)} is never run: {wreck.wreckage}.")
        if not effects and not command.outside:
            masked = not self._compares_with_git(command)
            # A program of the project's that took the name of `ls` must find nothing to read and nowhere to send it.
            return Verdict("allow", read_only=True, masked=masked, project_programs=masked and self.sandbox == "on")
        if self.mode == "plan":
            return self._judge_planning(command, effects)
        if command.trial is not None:
            return self._judge_trial(command, effects)
        verdict = self._judge_running(command, effects)
        # Outside, the project's programs must not stand in for git or ssh, unless its code is to run there anyway.
        return replace(verdict, project_programs=not verdict.outside or any(map(_is_projects_work, effects)))

    def _compares_with_git(self, command: Command) -> bool:
        """Return whether a command only compares files with git's copies.

        Git would report a stand-in as a change, and show the real content as the lines removed.
        """
        return bool(_GIT_COMPARISON.search(command.text)) and not self.effects.of(command, sandboxed=False)

    def _judge_planning(self, command: Command, effects: list[Effect]) -> Verdict:
        others = [effect for effect in effects if not effect.runs_tests or effect.warning]
        is_plain = command.source == "model" and command.trial is None and not (command.outside or command.background)
        if others or not is_plain or self.sandbox == "off":
            culprit = f", and {_name((others or effects)[0])} may do more than read the project" if effects else ""
            return Verdict("deny", f"Plan mode runs only read-only commands{culprit}.")
        if self.sandbox == "network":
            return Verdict("ask", f"{_names(effects)} needs approval.", read_only=True, remedy="--sandbox on")
        return Verdict("allow", read_only=True)

    def _judge_trial(self, command: Command, effects: list[Effect]) -> Verdict:
        """A run on a throwaway copy changes nothing, and never leaves the sandbox."""
        if self.sandbox == "off":
            return replace(self.judge(replace(command, trial=None)), read_only=True)
        if warning := _warning(effects if command.source != "user" else []):
            return Verdict("deny", warning)
        if effects and self._judge_running(command, effects).outside:
            return Verdict("deny", f"{_names(effects)} cannot run on a copy, since it needs to leave the sandbox.")
        return Verdict("allow", read_only=True)

    def _judge_running(self, command: Command, effects: list[Effect]) -> Verdict:
        if command.outside:
            return self._judge_second_run(command)
        if command.source == "user":
            return Verdict("allow", outside=all(map(self._need, effects)))
        for effect in effects:
            if need := self._need(effect):
                subject = _name(effect) if len(effects) > 1 else "it"
                return self._judge_leaving(command, f"It would run outside the sandbox, as {subject} {need.reason}.")
        if command.background and self.sandbox == "on" and self._is_free_to_leave(command):
            return Verdict("allow", outside=True)
        return self._judge_staying(command, effects)

    def _judge_second_run(self, command: Command) -> Verdict:
        effects = self.effects.of(command, sandboxed=False)
        # Whoever lets curl go anywhere has allowed the machine's own ports.
        only_requests = effects and all(
            e.words[:1] in [("curl",), ("wget",)] and e.words[0] in self.allowed for e in effects
        )
        if only_requests and not _warning(effects) and not any(effect.altered for effect in effects):
            return Verdict("allow", outside=True)
        reason = (
            f"The sandbox seems to be in this command's way. This run would be outside the sandbox. {_warning(effects)}"
        )
        offered = _offer([self._leaving_rule(effect, command) for effect in effects]) if command.background else ()
        offered = () if _warning(effects) else offered
        return Verdict(
            "ask", reason.strip(), outside=True, rules=offered, remedy=rules.flags(offered) or "--sandbox off"
        )

    def _judge_staying(self, command: Command, effects: list[Effect]) -> Verdict:
        if warning := _warning(effects):
            return Verdict("ask", warning)
        allowed = [*self.allowed, *(rules.for_background(self.allowed) if command.background else [])]
        pending = [effect for effect in effects if not rules.covers(allowed, effect, outside=False)]
        if command.source == "discovered":
            return self._judge_discovered(command, pending)
        if self.mode == "auto" or not pending:
            return Verdict("allow")
        return _ask_about(pending, "--mode auto")

    def _judge_discovered(self, command: Command, pending: list[Effect]) -> Verdict:
        """Tests may wipe a database that undo does not cover, so they run unasked only on a copy, in the sandbox."""
        on_copy = self.sandbox != "off" and not command.in_place
        if not pending or (on_copy and self.mode in ("edit", "auto")):
            return Verdict("allow", read_only=on_copy)
        verdict = _ask_about(pending, "--check")
        if command.in_place:
            return replace(verdict, reason=f"{verdict.reason} It would run on the project itself, not on a copy.")
        return replace(verdict, read_only=on_copy)

    def _judge_leaving(self, command: Command, leaves: str) -> Verdict:
        effects = self.effects.of(command, sandboxed=False)
        if warning := _warning(effects):
            return Verdict("ask", f"{warning} {leaves}", outside=True)
        pending = [effect for effect in effects if not self._may_leave(effect, command)]
        if not pending and command.source == "model":
            return Verdict("allow", outside=True)
        offered = _offer([self._leaving_rule(effect, command) for effect in pending])
        reason = f"{_names(pending or effects)} needs approval. {leaves}"
        if not offered and not all(map(self._need, effects)):
            reason += " Run alone, the parts that do not need that would stay inside."
        return Verdict("ask", reason, outside=True, rules=offered, remedy=rules.flags(offered) or "--sandbox off")

    def _need(self, effect: Effect) -> Need | None:
        need = effect.need
        if need is None or self.sandbox == "off" or (need.network_only and self.sandbox == "network"):
            return None
        return need

    def _is_free_to_leave(self, command: Command) -> bool:
        effects = self.effects.of(command, sandboxed=False)
        return not _warning(effects) and all(self._may_leave(effect, command) for effect in effects)

    def _may_leave(self, effect: Effect, command: Command) -> bool:
        """A rule for `pytest` never takes it outside, not in the background and not beside `git commit`."""
        allowed = rules.for_background(self.allowed) if command.background else []
        if self._need(effect):
            allowed += self.allowed
        return not effect.altered and rules.covers(allowed, effect, outside=True)

    def _leaving_rule(self, effect: Effect, command: Command) -> str:
        if effect.altered or not effect.rule:
            return ""
        if self._need(effect):
            return effect.rule
        return rules.BACKGROUND + effect.rule if command.background else ""


def _ask_about(pending: list[Effect], last_remedy: str) -> Verdict:
    offered = _offer([effect.rule for effect in pending])
    remedy = rules.flags(offered) or last_remedy
    return Verdict("ask", f"{_names(pending)} needs approval.", rules=offered, remedy=remedy)


def _is_projects_work(effect: Effect) -> bool:
    return bool(effect.words) and effect.need in (None, PACKAGES) and not _HOUSEKEEPING.fullmatch(effect.words[0])


def _warning(effects: list[Effect]) -> str:
    return next((f"{_name(e)} needs approval each time: {e.warning}." for e in effects if e.warning), "")


def _offer(offered: list[str]) -> tuple[str, ...]:
    """Rules are offered only if they would spare the user this question."""
    return tuple(dict.fromkeys(offered)) if all(offered) else ()


def _name(effect: Effect) -> str:
    text = " ".join(effect.text.split())
    if not text:
        return "This command"
    return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"


def _names(effects: list[Effect]) -> str:
    return ", ".join(list(dict.fromkeys(map(_name, effects)))[:3])
