"""The files that go with a change to the source: the program, the tests and the documentation."""

from collections.abc import Sequence
from itertools import product
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate.examples import FLAG, commands_in, starts_one_of
from coding_agent.agent.guided.locate.ranking import Candidates, named_files, paths_in
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.grammars import family_of
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.index.words import words
from coding_agent.code.languages import filled, language_for
from coding_agent.core.errors import ToolError

MAX_READ = 30  # Files.


def companions_of(turn: Turn, candidates: Candidates, paths: list[str]) -> list[str]:
    """The program, the tests and the documentation, where the request asks for them too."""
    intent, companions = turn.intent, []
    source = [path for path in paths if is_own_code(path)]
    if source and intent.kind != "create":
        companions += _programs_to_extend(turn, [*source, *candidates.files[:MAX_READ]])[:1]
    if intent.test and source and intent.kind not in ("unittest", "fix"):
        companions.append(file_for_tests(turn, candidates, source))
    if intent.docs and intent.kind != "docs" and not any(map(is_docs, paths)):
        named = [*candidates.named_files, *named_files(turn.untouched, candidates.files, "README")]
        companions.append(next(filter(is_docs, named), "README.md"))
    return companions


def _programs_to_extend(turn: Turn, paths: Sequence[str]) -> list[str]:
    """The program that the user's example gives a flag which no code has. Else any, if there is to be a new command."""
    intent = turn.intent
    examples = [] if intent.kind == "fix" else commands_in(intent.wanted)  # A reported command exists already.
    commands = [command for command in examples if FLAG.search(command)]
    if not commands and not intent.has_command_line:
        return []
    documents = readable(turn.untouched, filter(is_own_code, paths))
    programs = list(filter(is_program, documents))
    for command, program in product(commands, programs):
        known = FLAG.findall("\n".join(document.text for document in documents))
        has_a_new_flag = any(flag not in known and flag not in program.text for flag in FLAG.findall(command))
        if has_a_new_flag and starts_one_of(command, [program]):
            return [program.path]
    return [program.path for program in programs if intent.has_command_line]


def file_for_tests(turn: Turn, candidates: Candidates, source: Sequence[str]) -> str:
    """The test file that the request names, else the one for the likeliest library, else a new one."""
    if named := [path for path in (*candidates.named_files, *paths_in(turn.intent.wanted)) if is_test(path)]:
        return named[0]
    libraries = [document.path for document in readable(turn.untouched, source) if not is_program(document)]
    subject = next(iter([*libraries, *source]), "")
    language = language_for(subject)
    if language is None:
        raise ToolError("There is no source file to test. Name one.")
    stem = PurePosixPath(subject).stem.lower()
    tests = [path for path in candidates.files if family_of(path) == language.family and _holds_tests(path)]
    if existing := _tests_of(turn, stem, tests, candidates.files):
        return existing
    usual = PurePosixPath(filled(language.test_file or "{folder}test_{stem}{suffix}", subject))
    if tests and language.name != "go":  # Go keeps tests beside their source.
        return str(PurePosixPath(tests[0]).with_name(usual.name))
    return str(usual)


def _holds_tests(path: str) -> bool:
    return is_test(path) and not PurePosixPath(path).name.startswith(("conftest", "__init__"))


def _tests_of(turn: Turn, stem: str, tests: Sequence[str], files: Sequence[str]) -> str | None:
    """The test file that is named after a module, else one that mentions it and is not named after another."""
    own = sorted((path for path in tests if stem in PurePosixPath(path).name.lower()), key=len)
    modules = {PurePosixPath(path).stem.lower() for path in files if is_own_code(path)}
    shared = [path for path in tests if modules.isdisjoint(words(PurePosixPath(path).stem).split())]
    using = [document.path for document in readable(turn.untouched, shared[:MAX_READ]) if stem in document.text.lower()]
    return next(iter([*own, *using]), None)
