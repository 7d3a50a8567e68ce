"""The command line: its flags, and the choice of a front end."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from coding_agent.core.errors import UsageError
from coding_agent.frontends.error_boundary import guarded
from coding_agent.frontends.plain import ask_trust, say
from coding_agent.settings.keys import KEYS, PROVIDERS
from coding_agent.settings.loading import load_settings

SUBCOMMANDS = {
    "setup": "find or install Ollama and a model",
    "doctor": "check the server, the model and the sandbox",
    "undo": "take back the last turn's changes",
    "sessions": "list this project's conversations",
    "index": "build the search index now",
    "bench": "measure a model on a few short tasks, and choose its protocol",
    "acp": "serve an editor, by the Agent Client Protocol",
    "completion": "print the script that completes these words in bash, zsh or fish",
}
SHELLS = ("bash", "zsh", "fish")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See coding-agent --help.")


def main(argv: Sequence[str] | None = None) -> int:
    if sys.platform == "win32":
        sys.exit(
            "coding-agent does not run on Windows itself. Use WSL2: https://learn.microsoft.com/windows/wsl/install"
        )
    # Imports make many objects and no garbage, so searching them for cycles only delays the start and the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    return guarded(lambda: _run(_parse(argv)))


def _run(options: argparse.Namespace) -> int:
    """Run the command that the options name.

    Each front end is imported only when it is chosen, since start-up is mostly imports.
    """
    if options.version:
        from importlib.metadata import version

        print(f"coding-agent {version('coding-agent')}")
        return 0
    if options.command == "completion":
        from argcomplete.shell_integration import shellcode

        print(shellcode(["coding-agent"], shell=options.opening))
        return 0

    flags = {name: value for name, value in vars(options).items() if name in KEYS}
    if options.command == "acp":
        from coding_agent.frontends.acp.command import run_acp

        return run_acp(flags, options.trust)

    asks = options.task is None and sys.stdin.isatty()
    load = partial(load_settings, flags, trust=options.trust, ask_trust=ask_trust if asks else None, warn=say)
    if options.command == "bench":
        from coding_agent.frontends.bench.command import run_bench

        return run_bench(load(), every_model=options.all, as_json=options.output == "json")
    if options.command:
        from coding_agent.frontends.subcommands import run_subcommand

        return run_subcommand(options.command, load(), source=options.source, force=options.force)

    from coding_agent.frontends.resuming import Resume

    resume = Resume(latest=options.latest, wanted=options.resume)
    if options.task is not None:
        from coding_agent.frontends.headless.command import run_headless

        return run_headless(options.task, load, resume, options.output or "text", read_stdin=not options.no_stdin)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError('The REPL needs a terminal. To run one task without one: coding-agent -p "TASK"')

    from coding_agent.frontends.terminal.repl import run_repl

    return run_repl(load(), resume, options.opening)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    if "_ARGCOMPLETE" in os.environ:
        _complete(parser)
    options = parser.parse_intermixed_args(argv)
    words = options.words
    options.command = words[0] if words and words[0] in SUBCOMMANDS else None
    options.opening = " ".join(words[1:] if options.command else words).strip()
    if options.task == "" and not options.command:  # As in: -p --mode edit "TASK"
        options.task, options.opening = options.opening, ""
    if mistake := _mistake_in_words(options) or _mistake_in_flags(options):
        parser.error(mistake)
    return options


def _mistake_in_words(options: argparse.Namespace) -> str:
    command, opening = options.command, options.opening
    if command == "completion":
        return "" if opening in SHELLS else f"completion takes one of {', '.join(SHELLS)}"
    if command and opening:
        return f"{command} takes no argument. If this is a task, put it in quotes"
    if opening and options.task is not None:
        return "-p takes one task, so put all of it in quotes"
    if not opening.isalpha():
        return ""
    from difflib import get_close_matches

    meant = get_close_matches(opening, SUBCOMMANDS, cutoff=0.75)
    return f"{opening!r} is not a command, but {meant[0]} is" if meant else ""


def _mistake_in_flags(options: argparse.Namespace) -> str:
    command = options.command
    if command and (options.task is not None or options.latest or options.resume is not None):
        return f"-p, --continue and --resume do not go with {command}"
    if mistake := _mistake_in_output(options):
        return mistake
    if options.all and (command != "bench" or options.model):
        return "--all goes with bench, in place of --model"
    if options.source and command != "setup":
        return "--from goes with setup"
    if options.force and command != "undo":
        return "--force goes with undo"
    return ""


def _mistake_in_output(options: argparse.Namespace) -> str:
    if options.command == "bench":
        return "bench prints text or json" if options.output == "stream-json" else ""
    return "--output needs -p" if options.output and options.task is None else ""


def _complete(parser: Parser) -> None:
    """Answer a shell's request for completions, and exit."""
    from argcomplete import autocomplete
    from argcomplete.completers import DirectoriesCompleter

    def complete(prefix: str, action: argparse.Action, parsed_args: argparse.Namespace, **_: object) -> list[str]:
        if action.dest == "words" and parsed_args.words:
            return list(SHELLS) if parsed_args.words == ["completion"] else []
        if action.dest == "words":
            return list(SUBCOMMANDS)
        if action.metavar == "DIR":
            return list(DirectoriesCompleter()(prefix))
        return [word for word in str(action.metavar).split("|") if word.islower()]

    autocomplete(parser, default_completer=complete, always_complete_options=False)  # type: ignore[arg-type]


def _parser() -> Parser:
    parser = Parser(
        prog="coding-agent",
        usage='%(prog)s ["TASK" | -p "TASK" | COMMAND] [options]',
        description="A terminal coding agent for local models. It opens the REPL, on a task if you give one.",
        epilog="commands:\n" + "\n".join(f"  {name:<12}{purpose}" for name, purpose in SUBCOMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("words", nargs="*", metavar="TASK", help="the REPL's first message, or one of the commands below")
    add("-C", dest="project", metavar="DIR", help="the project (default: the current folder)")
    add("--yes", action="store_true", help="consent to set-up steps, downloads included")
    add("--trust", action="store_true", help="use this project's own settings for this run")
    add("--version", action="store_true", help="show the version and exit")

    add = parser.add_argument_group("one task").add_argument
    add("-p", dest="task", metavar="TASK", nargs="?", const="", help="run one task; piped input is added to it")
    add("--no-stdin", action="store_true", help="do not read piped input")
    add("--output", choices=("text", "json", "stream-json"), help="the form of stdout (default: text)")

    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="NAME", help="default: the last one chosen, else the best one installed")
    add("--host", metavar="URL", help="the model's server")
    add("--provider", metavar="|".join(PROVIDERS), help="default: ollama")
    add("--context", metavar="N", help="the window in tokens (default: by model and memory)")
    add("--think", metavar="on|off|LEVEL", help="for models that can")
    add("--tool-calls", metavar="auto|native|guided", help="how the model is driven (default: auto)")

    add = parser.add_argument_group("permissions").add_argument
    add("--mode", metavar="plan|ask|edit|auto", help="what runs unasked (default: ask)")
    add("--allow", metavar="PREFIX", action="append", help="approve a command; repeatable")
    add("--add-dir", metavar="DIR", action="append", help="open another folder; repeatable")
    add("--check", metavar="CMD|off", help="what verifies edits (default: the project's tests)")
    add("--sandbox", metavar="on|network|off", help="default: on")
    add("--max-steps", metavar="N", help="tool calls in one turn (default: 100)")

    add = parser.add_argument_group("conversations").add_mutually_exclusive_group().add_argument
    add("-c", "--continue", dest="latest", action="store_true", help="go on with this project's last conversation")
    add("--resume", metavar="ID", nargs="?", const="", help="go on with an earlier one; without an id, pick it")

    add = parser.add_argument_group("for commands").add_argument
    add("--from", dest="source", metavar="SOURCE", help="setup: a Hugging Face repository, a folder or a GGUF file")
    add("--force", action="store_true", help="undo: also discard changes made since the turn")
    add("--all", action="store_true", help="bench: every installed model")
    return parser
