"""A new command, or a new flag for a command.

Asked for the whole program, a small model gets the wiring wrong, and takes minutes to copy the rest. So code makes
room in the program, and the model writes only what goes there. That is quick enough to try several times.
"""

import re
from dataclasses import replace

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.attempts.finishing import with_tests_and_docs
from coding_agent.agent.guided.cli.drafter import Feature, FeatureDrafter
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.drafter import Drafter
from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.companions import MAX_READ, companions_of
from coding_agent.agent.guided.locate.examples import FLAG, arguments_of, command_names_in, commands_in, starts_one_of
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan
from coding_agent.agent.guided.locate.ranking import Candidates, locate
from coding_agent.agent.guided.locate.views import data_sample, is_program, readable
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.command_line import branches_of
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.references import refers_to
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.validate.problem import Problem
from coding_agent.core.events import Notice

MAX_ATTEMPTS = 6
MAX_LIBRARIES = 4

_MORE_THAN_ONE_ADDITION = re.compile(
    r"\band \S+ \w*commands|\b(?:all|both|each|every) (?:the )?\w*command"
    r"|\breplace|\brename|\band (?:then |also )?(?:change|remove|fix)\b",
    re.IGNORECASE,
)


async def add_to_command_line(judge: Judge) -> Outcome | None:
    """None if the request is for something else, or the program has no place for it that code can find."""
    if not _may_be_a_feature(judge):
        return None
    turn = judge.turn
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted, recent=turn.recent.paths)
    feature = await _feature_in(judge, candidates)
    if feature is None:
        return None
    turn.agent.emit(Notice(f"Adding {feature} to {feature.program}."))
    turn = replace(turn, intent=replace(turn.intent, kind="cli", edit_kinds=("cli",)))
    plan = _plan_for(turn, candidates, judge.exclusions, feature)
    judge = Judge(turn, judge.exclusions, replace(judge.programs, turn=turn), plan)
    brief = Brief(turn, candidates, plan, judge.exclusions)

    drafter = FeatureDrafter(brief, feature)
    attempt = await _best_attempt(judge, drafter)
    if attempt is None:
        return None
    if attempt.is_sound:
        attempt = await _finished(attempt, judge, drafter)
    return await apply(attempt, judge, await confidence_in(attempt, judge))


def _may_be_a_feature(judge: Judge) -> bool:
    intent = judge.turn.intent
    if not {intent.kind, *intent.edit_kinds} <= {"add", "cli", "change", "refactor"}:
        return False
    if _MORE_THAN_ONE_ADDITION.search(intent.wanted):
        return False
    return intent.speaks_of_a_command_line or bool(judge.programs.users_commands)


async def _best_attempt(judge: Judge, drafter: FeatureDrafter) -> Attempt | None:
    attempts = []
    for seed in range(MAX_ATTEMPTS):
        patch = await drafter.draft(seed)
        if patch and (attempt := await _judged(judge, patch, drafter.feature)):
            attempts.append(attempt)
            if attempt.is_clean:
                break
    return max(attempts, key=lambda attempt: attempt.merit, default=None)


async def _judged(judge: Judge, patch: Patch, feature: Feature) -> Attempt | None:
    """None if the example never gets to a new command's branch."""
    problems = await judge.problems(patch)
    outputs = await judge.programs.example_outputs(patch)
    if outputs and outputs[0] == outputs[1] and not feature.flags:
        return None
    if not problems and (altered := await judge.programs.altered_command(patch)):
        problems = [Problem(feature.program, f"`{altered}` no longer prints what it did.", blocks=False)]
    return Attempt(patch, tuple(problems))


async def _finished(attempt: Attempt, judge: Judge, drafter: FeatureDrafter) -> Attempt:
    """With the tests and documents that were asked for."""
    brief, feature = drafter.brief, drafter.feature
    if feature.home in brief.candidates.named_files and feature.home not in attempt.patch.changed:
        text = f"My drafts for this file failed, so the new code is all in {feature.program}."
        attempt = attempt.telling([Problem(feature.home, text, blocks=False)])
    rest = []
    for path in brief.plan.finishing:
        if is_docs(path) and (patch := await drafter.document(attempt.patch, path)):
            attempt = replace(attempt, patch=patch)
        else:
            rest.append(path)
    brief = replace(brief, plan=replace(brief.plan, finishing=tuple(rest)))
    return await with_tests_and_docs(Drafter(brief), judge, attempt)


async def _feature_in(judge: Judge, candidates: Candidates) -> Feature | None:
    turn = judge.turn
    if any(_may_be_cited(turn.intent, path) for path in candidates.named_files):
        return None
    sources = _editable_sources(judge, candidates)
    program = _program_among(judge, sources)
    if program is None or not branches_of(program):
        return None
    libraries = _libraries_of(program, sources)
    named = [path for path in candidates.named_files if is_own_code(path) and path != program.path]
    if len(named) > 1 or not set(named) <= set(libraries):
        return None
    example = await judge.programs.example_for(program, data_sample(turn.untouched, candidates))
    feature = _feature_shown_by(example, program, turn.intent.wanted)
    if feature is None:
        return None
    libraries = list(dict.fromkeys([*named, *libraries]))[:MAX_LIBRARIES]
    needs_a_function = bool(named or turn.intent.test)  # A test needs one to call.
    home = libraries[0] if libraries and needs_a_function else ""
    return replace(feature, libraries=tuple(libraries), home=home)


def _editable_sources(judge: Judge, candidates: Candidates) -> list[Document]:
    paths = [path for path in candidates.files[:MAX_READ] if is_own_code(path) and path not in judge.exclusions.paths]
    return readable(judge.turn.untouched, filter(judge.turn.may_write, paths))


def _libraries_of(program: Document, sources: list[Document]) -> list[str]:
    """The other files that have functions. Those that the program imports come first."""
    paths = [source.path for source in sources if source.functions and not is_program(source)]
    return sorted(paths, key=lambda path: not refers_to(program, path))


def _may_be_cited(intent: Intent, path: str) -> bool:
    """Whether a document may be named as something to read, which only a whole draft is shown."""
    return is_docs(path) and not intent.docs and not path.startswith("README")


def _program_among(judge: Judge, sources: list[Document]) -> Document | None:
    """The one that the user's example starts, else the likeliest."""
    programs = list(filter(is_program, sources))
    for command in judge.programs.users_commands[:1]:
        programs = [program for program in programs if starts_one_of(command, [program])]
    return next(iter(programs), None)


def _feature_shown_by(example: str, program: Document, request: str) -> Feature | None:
    """What is new in an example, if the request has those very words and speaks of no other command or flag."""
    known = {branch.name for branch in branches_of(program)}
    words = [word for word in arguments_of(example) if re.fullmatch(r"[a-z][\w-]*", word)]
    command = next((word for word in words if word in known), "".join(words[:1]))
    if command not in re.findall(r"[\w-]+", request):
        return None
    called_a_command = set(command_names_in(request))
    listed = re.findall(rf"\b{command}`?(?:,| and| or) `?([\w-]+)|([\w-]+)`?(?:,| and| or) `?{command}\b", request)
    if called_a_command.union(*listed) & known - {command}:
        return None
    if command not in known:
        is_spelled_out = command in called_a_command or bool(commands_in(request))
        is_new = re.search(rf"[\"']{command}[\"']", program.text) is None
        return Feature(program.path, command, example) if is_spelled_out and is_new else None
    old_flags = set(FLAG.findall(program.text))
    flags = tuple(flag for flag in dict.fromkeys(FLAG.findall(request)) if flag not in old_flags)
    if not flags or old_flags.intersection(FLAG.findall(request)) - set(FLAG.findall(example)):
        return None
    return Feature(program.path, command, example, flags)


def _plan_for(turn: Turn, candidates: Candidates, exclusions: Exclusions, feature: Feature) -> Plan:
    """The tests and documents follow as for any change."""
    others = [*companions_of(turn, candidates, [feature.home or feature.program]), *candidates.named_files]
    others = [path for path in dict.fromkeys(others) if path not in exclusions.paths]
    finishing = tuple(path for path in others if is_docs(path) or is_test(path))
    return Plan((feature.program, *finishing), required=finishing, finishing=finishing)
