"""Run coding tasks against a model, and print how it did."""

import argparse
import re
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from coding_agent.core.errors import AgentError
from evals import downloads, exercises
from evals.agents import Agent, Aider, Bare, CodingAgent, fits_aider
from evals.catalog import SETS, EvalError, Task, load_tasks
from evals.checks import flaw
from evals.public import load_public_tasks
from evals.results import append_result, calibration, comparison, load_results, table
from evals.runner import Runner


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__)
    add = parser.add_argument
    add("tasks", nargs="*", metavar="TASK", help="tasks by name, in place of a set")
    add("--set", choices=SETS, help="default: dev, or all with --report and --verify")
    add("--track", type=Path, metavar="DIR", help="a copy of Exercism's Python track, in place of fetching it")
    add("--file", type=Path, metavar="JSONL", help="take the tasks from this file; see evals/public.py")
    add("--group", action="append", help="take only the tasks of this group; repeatable")
    add("--limit", type=int, metavar="N", help="take only the first N tasks")
    add("--jobs", type=int, default=1, metavar="N", help="attempt N tasks at once; the times then mean nothing")
    add("--against", metavar="RUN", help="with --report: list what each run won and lost against this one")
    add("--model", help="the model's name on its server")
    add("--agent", choices=("guided", "native", "bare", "aider"), default="guided", help="default: guided")
    add("--command", help="how to start the agent; default: coding-agent, or aider")
    add("--config", action="append", default=[], metavar="KEY=VALUE", help="a key of config.toml; repeatable")
    add("--indexed", action="store_true", help="index and embed each project before its clock starts")
    add("--seconds", type=float, default=240, help="the time for a task, follow-ups included; default: 240")
    add("--results", type=Path, metavar="FILE", help="append to this JSONL file, and skip the tasks that it holds")
    add("--name", help="the run's name in the results; default: the agent, the model and the settings")
    add("--keep", type=Path, metavar="DIR", help="save each task's diff, output and conversation")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--list", action="store_true", help="print the tasks' names")
    instead("--report", action="store_true", help="print the table of --results")
    instead("--verify", action="store_true", help="test the tasks themselves, without a model")
    options = parser.parse_args()
    if options.report and not (options.results and options.results.exists()):
        parser.error("--report needs an existing --results file")
    if not (options.model or options.list or options.report or options.verify):
        parser.error("name a model with --model")
    if any("=" not in pair for pair in options.config):
        parser.error("--config takes KEY=VALUE")
    return options


def available_tasks(options: argparse.Namespace) -> dict[str, Task]:
    tasks = load_public_tasks(options.file) if options.file else load_tasks()
    if options.set == "exercises" or any(name.startswith(exercises.PREFIX) for name in options.tasks):
        tasks |= exercises.load_exercises(options.track or downloads.checkout(exercises.REPOSITORY, exercises.COMMIT))
    return tasks


def select(options: argparse.Namespace) -> list[Task]:
    tasks = available_tasks(options)
    if unknown := [name for name in options.tasks if name not in tasks]:
        raise EvalError(f"No such task: {', '.join(unknown)}. See --list.")
    if options.tasks:
        return [tasks[name] for name in options.tasks]
    wanted = options.set or ("all" if options.verify else "dev")
    chosen = [task for task in tasks.values() if task.belongs_to(wanted)]
    if options.group:
        chosen = [task for task in chosen if task.group in options.group]
    return chosen[: options.limit]


def report(options: argparse.Namespace) -> None:
    results = load_results(options.results)
    if options.set or options.tasks:
        names = {task.name for task in select(options)}
        results = [result for result in results if result.task in names]
    print(table(results))
    print(f"\n{calibration(results)}")
    if options.against:
        print(f"\n{comparison(results, options.against)}")


def make_agent(options: argparse.Namespace) -> Agent:
    if options.agent == "bare":
        return Bare(options.model)
    program, *arguments = shlex.split(options.command or ("aider" if options.agent == "aider" else "coding-agent"))
    found = shutil.which(program, path=Path(sys.executable).parent) or shutil.which(program)
    if not found:
        raise EvalError(f"{program} is not installed. Say how to start it with --command.")
    command = [str(Path(found).absolute()), *arguments]
    if options.agent == "aider":
        return Aider(command, options.model)
    config = dict(pair.split("=", 1) for pair in options.config)
    return CodingAgent(command, options.model, options.agent, config, options.indexed)


def possible(tasks: list[Task], agent: str = "") -> list[Task]:
    """The tasks that can be given a fair attempt here. The others are named, and left out of the figures."""
    kept = []
    for task in tasks:
        if program := task.project.missing_program:
            print(f"skip  {task.name:28} {program} is not installed")
        elif agent == "aider" and not fits_aider(task):
            print(f"skip  {task.name:28} its files do not fit the window")
        elif agent == "bare" and (len(task.right_files) != 1 or not task.solution or not task.solution[0].old):
            print(f"skip  {task.name:28} it is no edit of one file")
        else:
            kept.append(task)
    return kept


def measure(tasks: list[Task], options: argparse.Namespace) -> None:
    settings = [re.sub(r"(?<![\w.])/\S*/", "", pair) for pair in sorted(options.config)]  # Results name no folder.
    name = options.name or " ".join([options.agent, options.model, *settings, *["indexed"] * options.indexed])
    runner = Runner(name, make_agent(options), options.model, options.seconds, options.keep)
    earlier = load_results(options.results) if options.results else []
    results = {result.task: result for result in earlier if result.run == name}

    def attempt(task: Task) -> None:
        if task.name not in results:
            results[task.name] = runner.attempt(task)
            if options.results:
                append_result(options.results, results[task.name])
        print(results[task.name].line(), flush=True)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(attempt, tasks) if options.jobs > 1 else map(attempt, tasks))
    if len(tasks) > 1:
        print(f"\n{table([results[task.name] for task in tasks])}")


def verify(tasks: list[Task]) -> bool:
    flaws = []
    for task in tasks:
        flaws.append(flaw(task))
        print(f"{task.name:28} {flaws[-1] or 'ok'}", flush=True)
    return not any(flaws)


def main() -> int:
    options = parse_arguments()
    if options.verify:
        return 0 if verify(possible(select(options))) else 1
    if options.list:
        print("\n".join(task.name for task in select(options)))
    elif options.report:
        report(options)
    else:
        measure(possible(select(options), options.agent), options)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except AgentError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
