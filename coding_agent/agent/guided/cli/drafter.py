"""Writing a command or a flag in small pieces: its arguments, its branch, and the functions that the branch calls."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePosixPath

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.locate.examples import arguments_of
from coding_agent.agent.guided.locate.views import data_sample, previews, readable, shown
from coding_agent.agent.guided.model import CodeForm, fenced
from coding_agent.code.edit.calls import Call, calls_in, parameters_of
from coding_agent.code.edit.command_line import (
    Branch,
    branch_named,
    branches_of,
    flag_variable,
    free_name,
    identifier,
    last_entry,
    parser_of,
    uses_argparse,
    with_body,
    with_branch,
    with_parser,
)
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.excerpts import with_definitions
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.modules import exporting, is_commonjs
from coding_agent.code.edit.patch import Patch
from coding_agent.code.outline import Unit
from coding_agent.workspace.editing.indentation import indent_of

ATTEMPTS_WITH_A_FUNCTION = 2
MAX_SHOWN = 4000  # Characters of the program, and of the libraries together.
MAX_ARGUMENTS_TOKENS = 100
MAX_LINE_TOKENS = 40
MAX_CODE_TOKENS = 260

_OPTION = re.compile(r"--?[a-zA-Z]")
_OTHER_NAME = re.compile(r""", dest=["']\w+["']""")


class Unusable(Exception):
    """A piece did not come out whole, or has no place in the program."""


@dataclass(frozen=True)
class Feature:
    program: str
    command: str
    example: str  # A whole command line that uses it.
    flags: tuple[str, ...] = ()  # The new ones. Without any, the command is new.
    libraries: tuple[str, ...] = ()  # The files that it may build on, the likeliest first.
    home: str = ""  # The one that is to hold its logic.

    def __str__(self) -> str:
        return f"`{' --'.join([self.command, *self.flags])}`"


@dataclass(frozen=True)
class FeatureDrafter:
    brief: Brief
    feature: Feature

    async def draft(self, seed: int) -> Patch | None:
        """Later attempts keep all the logic in the branch, since each further piece is one more that can be wrong."""
        feature = self.feature if seed < ATTEMPTS_WITH_A_FUNCTION else replace(self.feature, home="")
        reply = _Reply(self.brief, feature, self._prompt(), seed, self.brief.turn.untouched)
        try:
            return await reply.write_all()
        except Unusable:
            return None

    async def document(self, patch: Patch, path: str) -> Patch | None:
        """Add a line for a new command to a document's list of them. None if it has no such list."""
        document, feature = patch.document(path), self.feature
        entry = None if feature.flags else last_entry(document, patch.original(feature.program))
        if entry is None:
            return None
        before = document.text_of(document.line_range(max(1, entry.line - 2), entry.line)).lstrip("\n") + "\n"
        question = f"{self.brief.turn.intent.wanted}\n\nAdd one line for `{feature.example}` to the list in {path}."
        form = CodeForm(document.language, MAX_LINE_TOKENS, before + entry.prefix + feature.command, ("\n",), "````")
        written = await self.brief.turn.model.write(question, form)
        line = written.code.rpartition("\n")[2]
        return None if written.cut_off else patch.with_files(document.spliced([(entry.line + 1, entry.line, [line])]))

    def _prompt(self) -> str:
        """It is the same for every piece and attempt, so that the server reads it once."""
        patch, candidates = self.brief.turn.untouched, self.brief.candidates
        program = patch.document(self.feature.program)
        branch = branch_named(program, self.feature.command) or branches_of(program)[-1]
        lines = [*program.lines_using("add_argument")[:1], branch.header]
        parts = [program.text_of(unit) for unit in dict.fromkeys(map(program.unit_at, lines))]
        libraries = readable(patch, self.feature.libraries)
        if sum(len(library.text) for library in libraries) <= MAX_SHOWN:  # With the comments that a rewrite must keep.
            views = [shown(library) for library in reversed(libraries)]
        else:
            views = previews(patch, candidates, self.feature.libraries, MAX_SHOWN)
        code = program.text.strip("\n") if len(program.text) <= MAX_SHOWN else clip("\n...\n".join(parts), MAX_SHOWN)
        views = [data_sample(patch, candidates), *views, shown(program, code)]
        return self.brief.prompt_with(views, program.path, f"Reply with the new code for {program.path}.")


@dataclass
class _Reply:
    """One attempt. Each piece continues a reply that has the pieces before it."""

    brief: Brief
    feature: Feature
    prompt: str
    seed: int
    patch: Patch
    said: str = ""
    function: str = ""  # The one that has the logic, if the branch is only to call it.

    async def write_all(self) -> Patch:
        feature = self.feature
        if feature.home:
            self.function = await self._write_function(feature.home, self._new_name())
        declaration = await self._write_arguments() if uses_argparse(self._program) else ""
        calls = await self._write_branch(declaration)
        if self.function and not any(call.name == self.function for call in calls):
            raise Unusable
        for call in calls:
            await self._supply(call)
        return await with_imports(self.patch, feature.program)

    @property
    def _program(self) -> Document:
        return self.patch.document(self.feature.program)

    def _new_name(self) -> str:
        """Left to name a new function, a small model rewrites an old one."""
        feature = self.feature
        words = f"with-{feature.flags[0]}" if feature.flags else feature.command
        return free_name(self.patch.document(feature.home), words, "command")

    async def _write_arguments(self) -> str:
        """Declare the command or the flags to argparse, and return those lines."""
        feature = self.feature
        program = self._program if feature.flags else with_parser(self._program, feature.command)
        parser = parser_of(program, feature.command) if program else None
        if program is None or parser is None:
            raise Unusable
        head = parser.program.text_of(parser.program.line_range(parser.first, parser.last))
        start = f"{indent_of(head)}{parser.variable}.add_argument"
        lines: list[str] = []
        for opening in self._argument_openings(parser.is_shared):
            before = "\n".join([head, *lines, ""])
            written = await self._ask_for_code(feature.program, before + start + opening, ("\n",), MAX_ARGUMENTS_TOKENS)
            lines.append(_OTHER_NAME.sub("", written.removeprefix(before)))
        if lines:  # Else the parser's variable would go unused.
            program = parser.program.spliced([(parser.last + 1, parser.last, lines)])
        self.patch = self.patch.with_files(program)
        return "\n".join([head, *lines, f"{indent_of(head)}...", ""])

    def _argument_openings(self, is_shared: bool) -> list[str]:
        """How each new declaration starts. A parser that all commands share can only gain flags."""
        feature = self.feature
        if feature.flags:
            return [f'("--{flag}",' for flag in feature.flags]
        arguments = arguments_of(feature.example)
        arguments = arguments[arguments.index(feature.command) + 1 :]
        flags = [argument.partition("=")[0] for argument in arguments if _OPTION.match(argument)]
        if is_shared:
            return [f'("{flag}",' for flag in flags if flag not in self._program.text]
        positionals = takewhile(lambda argument: not _OPTION.match(argument), arguments)
        return [*('("' for _ in positionals), *(f'("{flag}",' for flag in flags)]

    async def _write_branch(self, declaration: str) -> list[Call]:
        """Write the code that runs for the command, and return its calls."""
        feature = self.feature
        program = self._program if feature.flags else with_branch(self._program, feature.command)
        branch = branch_named(program, feature.command)
        if branch is None or (feature.flags and not self._may_rewrite(branch)):
            raise Unusable
        old_work = _work_in(program, branch.header + 1, branch.last)
        variables = dict(flag_variable(self._program, flag) for flag in feature.flags)
        header = program.lines[branch.header - 1]
        body = await self._write_body(declaration, header, list(variables.values()))
        if not all(
            _is_read(name, flag, body[len(variables) :]) for name, flag in zip(variables, feature.flags, strict=True)
        ):
            raise Unusable
        program = with_body(program, branch, body)
        if not old_work <= _work_in(program, branch.header + 1, branch.header + len(body)):
            raise Unusable
        self.patch = self.patch.with_files(program)
        self._say(program.path, "\n".join([header, *body]))
        return [call for call in calls_in(program) if branch.header < call.line <= branch.header + len(body)]

    def _may_rewrite(self, branch: Branch) -> bool:
        """Whether the model has seen the whole of it. An empty `case` has its code under the next."""
        code = self._program.text_of(self._program.line_range(branch.header + 1, branch.last))
        return bool(code) and code in self.prompt

    async def _write_body(self, declaration: str, header: str, first_lines: list[str]) -> list[str]:
        """Without a first line that reads the new flag, a small model only copies the old branch."""
        program = self._program
        outer, inner = indent_of(header), indent_of(program.lines[branches_of(program)[0].header])
        before = f"{declaration}{header}\n"
        opening = "".join(f"{inner}{line}\n" for line in first_lines) + inner[:-1]  # The last space is part of a token.
        stop = (f"\n{outer}}}", f"\n{outer}el", f"\n{outer}case ", f"\n{outer}default", "\n\n\n", "\nif ", "\ndef ")
        written = await self._ask_for_code(program.path, before + opening, stop)
        body = _indented_under(header, written.removeprefix(before))
        if not "".join(body).strip():
            raise Unusable
        return body

    async def _supply(self, call: Call) -> None:
        """Write a function that the branch calls and a library lacks, or give one the parameter that it lacks."""
        libraries = readable(self.patch, self.feature.libraries)
        meant = [one for one in libraries if call.owner in ("", PurePosixPath(one.path).stem)]
        for library in meant:
            if function := library.named(call.name):
                if function.kind == "function" and len(call.arguments) > parameters_of(library, function).most:
                    names = [*call.keywords[-1:], *(identifier(library, flag) for flag in self.feature.flags)]
                    await self._add_parameter(function, "".join(names[:1]))
                return
        if call.owner and meant:
            await self._write_function(meant[0].path, call.name)

    async def _write_function(self, path: str, name: str) -> str:
        """Add a function to a library, and return the name that it got."""
        library = self.patch.document(path)
        draft = await self._function(path, f"def {name}" if library.is_python else f"function {name}")
        new = with_definitions(library, draft, replaceable=[])
        if new is None:
            raise Unusable
        new = exporting(new, draft.functions[0].name, is_commonjs(self._program))
        self.patch = await with_imports(self.patch.with_files(new), path)
        return draft.functions[0].name

    async def _add_parameter(self, function: Unit, name: str) -> None:
        """The new parameter has a default, so that the other callers need no change."""
        library = self.patch.document(function.path)
        head = library.text_of(library.line_range(function.first, library.name_line(function))).rpartition(")")[0]
        if not head or not name or library.text_of(function) not in self.prompt:  # Else it would make the body up.
            raise Unusable
        separator = "" if head.endswith("(") else ", "
        opening = head + separator + name
        code = (await self._function(library.path, opening)).text
        if library.is_python and code.startswith(f"{opening})"):
            code = code.replace(opening, f"{opening}=None", 1)
        new = library.spliced([(function.first, function.last, code.splitlines())])
        self.patch = await with_imports(self.patch.with_files(new), library.path)

    async def _function(self, path: str, opening: str) -> Document:
        """One function, without whatever the model goes on to write."""
        stop = ("\n\n\n", "\ndef ", "\nfunction ", "\nexport ", "\nmodule.", "\n#", "\n//", "\nconst ", "\nprint")
        draft = Document(path, await self._ask_for_code(path, opening, stop))
        if not draft.functions:
            raise Unusable
        code = draft.text_of(draft.functions[0])
        self._say(path, code)
        return Document(path, f"{code}\n")

    async def _ask_for_code(
        self, path: str, opening: str, stop: tuple[str, ...], max_tokens: int = MAX_CODE_TOKENS
    ) -> str:
        lead = f"{self.said}In {path}" if self.said or path != self.feature.program else ""
        if self.function and path == self.feature.program:
            lead = f"{lead}, I only call `{self.function}`"
        form = CodeForm(self._program.language, max_tokens, opening, stop, lead=lead)
        written = await self.brief.turn.model.write(self.prompt, form, self.seed)
        if written.cut_off:
            raise Unusable
        return written.code

    def _say(self, path: str, code: str) -> None:
        self.said += f"In {path}:\n\n{fenced(code, self._program.language)}\n\n"


def _indented_under(header: str, code: str) -> list[str]:
    """The lines of the code up to the first that leaves the header's block."""
    lines = []
    for line in code.split("\n"):
        if line.strip() and len(indent_of(line)) <= len(indent_of(header)):
            break
        if line.strip() != "...":
            lines.append(line)
    return "\n".join(lines).rstrip().split("\n")


def _work_in(program: Document, first: int, last: int) -> set[str]:
    """The functions that some lines call, and their comments. A new flag is no reason for any of them to go."""
    comments = {program.lines[number - 1].strip() for number in program.prose.lines if first <= number <= last}
    return comments | {call.name for call in calls_in(program) if first <= call.line <= last}


def _is_read(variable: str, flag: str, lines: list[str]) -> bool:
    """Whether code uses a flag, by its variable or as argparse has it."""
    attribute = flag.replace("-", "_")
    return re.search(rf"(?<!\w\.)\b{variable}\b|args\.{attribute}\b", "\n".join(lines)) is not None
