"""The command line: its flags, and the choice of a front end."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from coding_agent.core.errors import UsageError
from coding_agent.frontends.failures import guarded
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
}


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
    """Each front end is imported only when it is chosen, since start-up is mostly imports."""
    if options.version:
        from importlib.metadata import version

        print(f"coding-agent {version('coding-agent')}")
        return 0

    flags = {name: value for name, value in vars(options).items() if name in KEYS}
    if options.command == "acp":
        from coding_agent.frontends.acp.command import run_acp

        return run_acp(flags, options.trust)

    asks = options.task is None and sys.stdin.isatty()
    load = partial(load_settings, flags, trust=options.trust, ask_trust=ask_trust if asks else None, warn=say)
    if options.command == "bench":
        from coding_agent.frontends.benchmark import run_bench

        return run_bench(load(), every_model=options.all, as_json=options.output == "json")
    if options.command:
        from coding_agent.frontends.subcommands import run_subcommand

        return run_subcommand(options.command, load(), source=options.source, force=options.force)

    from coding_agent.frontends.resuming import Resume

    resume = Resume(latest=options.latest, wanted=options.resume)
    if options.task is not None:
        from coding_agent.frontends.headless import run_headless

        return run_headless(options.task, load, resume, options.output or "text", read_stdin=not options.no_stdin)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError('The REPL needs a terminal. To run one task without one: coding-agent -p "TASK"')

    from coding_agent.frontends.terminal import run_repl

    return run_repl(load(), resume)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args(argv)
    converses = options.task is not None or options.latest or options.resume is not None
    mistakes = {
        f'{options.command!r} is not a command. To run a task, use -p "TASK"': (
            options.command not in (None, *SUBCOMMANDS)
        ),
        f"-p, --continue and --resume do not go with {options.command}": options.command and converses,
        "--output needs -p": options.output and options.task is None and options.command != "bench",
        "bench prints text or json": options.output == "stream-json" and options.command == "bench",
        "--all goes with bench, in place of --model": options.all and (options.command != "bench" or options.model),
        "--from goes with setup": options.source and options.command != "setup",
        "--force goes with undo": options.force and options.command != "undo",
    }
    for message, made in mistakes.items():
        if made:
            parser.error(message)
    return options


def _parser() -> Parser:
    parser = Parser(
        prog="coding-agent",
        usage='%(prog)s [-p "TASK" | COMMAND] [options]',
        description="A terminal coding agent for local models. With no task or command, it opens the REPL.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{purpose}" for name, purpose in SUBCOMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("command", nargs="?", help=argparse.SUPPRESS)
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
    add("--continue", dest="latest", action="store_true", help="go on with this project's last conversation")
    add("--resume", metavar="ID", nargs="?", const="", help="go on with an earlier one; without an id, pick it")

    add = parser.add_argument_group("for commands").add_argument
    add("--from", dest="source", metavar="SOURCE", help="setup: a Hugging Face repository, a folder or a GGUF file")
    add("--force", action="store_true", help="undo: also discard changes made since the turn")
    add("--all", action="store_true", help="bench: every installed model")
    return parser
