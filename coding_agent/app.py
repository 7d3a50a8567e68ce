"""The one place that wires the parts together."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cache, partial

from coding_agent.agent.batches import Batches
from coding_agent.agent.choice import choose_protocol
from coding_agent.agent.context.briefing import Briefing
from coding_agent.agent.context.instructions import project_instructions
from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.dispatch import Dispatcher
from coding_agent.agent.guided.protocol import GuidedProtocol
from coding_agent.agent.guided.turn import Project
from coding_agent.agent.history import History
from coding_agent.agent.hooks import Hooks, hook_scripts
from coding_agent.agent.loop import Agent
from coding_agent.agent.native.protocol import NativeProtocol
from coding_agent.agent.subtasks import progress_only, subtask_tools
from coding_agent.agent.usage import UsageTracker
from coding_agent.agent.verify.checks import Checks
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.search import Embedder, Index
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.core.actions import Action, Command, Edit
from coding_agent.core.budget import Budget
from coding_agent.core.events import Event, Listener, Notice
from coding_agent.core.ports import Approver, Prepared, Provider, TurnProtocol
from coding_agent.core.settings import Settings
from coding_agent.core.skills import Skill
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.policy import Guard
from coding_agent.providers import connect
from coding_agent.providers.ollama.embeddings import find_embedder
from coding_agent.session import Conversation, Session
from coding_agent.storage.approvals import Approvals
from coding_agent.storage.conversations import ConversationLog
from coding_agent.storage.places import note_project
from coding_agent.tools.attachment import Attacher
from coding_agent.tools.commands.runner import CommandRunner
from coding_agent.tools.editor import Editor, PendingEdits
from coding_agent.tools.files.toolset import editing_tools, reading_tools
from coding_agent.tools.mcp.servers import McpServers
from coding_agent.tools.review import review
from coding_agent.tools.seen import SeenFiles
from coding_agent.tools.skills import skill_catalog, skill_tools
from coding_agent.tools.symbols import Symbols
from coding_agent.tools.todos import TODO_TOOL
from coding_agent.workbench import Workbench
from coding_agent.workspace.checkpoints import Checkpoints
from coding_agent.workspace.formatters import Formatters
from coding_agent.workspace.running.jobs import Jobs
from coding_agent.workspace.running.redaction import stored_secrets
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.tree import ProjectTree

MIN_WINDOW = 4096


@asynccontextmanager
async def open_workbench(settings: Settings, embedder: Embedder | None = None) -> AsyncIterator[Workbench]:
    """Whatever the workbench starts ends with it."""
    async with AsyncExitStack() as stack:
        scripts = hook_scripts(settings.hooks, settings.project)
        paths = PathPolicy(settings.project, settings.add_dirs, settings.deny, scripts)
        tree, budget = ProjectTree(paths), Budget(MIN_WINDOW)
        sandbox = Sandbox(paths, settings.sandbox)
        stack.callback(sandbox.close)
        paths.secrets.stored = lambda: stored_secrets(sandbox.secret_files())
        approvals = Approvals(settings.project, settings.allow)
        stack.callback(note_project, settings.project)
        jobs = Jobs()
        bench = Workbench(
            paths,
            tree,
            budget,
            sandbox,
            approvals,
            Guard(paths, settings.mode, approvals.rules, sandbox.state),
            jobs,
            Checkpoints(paths, lambda: any(job.running for job in jobs.list())),
            Index(tree, paths, embedder),
            LanguageServers(paths, sandbox, settings.trusted),
            McpServers(settings.mcp_servers, settings.project, budget, paths.secrets),
        )
        for part in (bench.checkpoints, bench.jobs, bench.index, bench.language_servers, bench.mcp):
            stack.push_async_callback(part.close)
        yield bench


async def open_session(
    settings: Settings,
    listeners: Sequence[Listener],
    approver: Approver | None = None,
    resume: str | None = None,
    skills: Sequence[Skill] = (),
) -> Session:
    """Connect to the model, and start a conversation or resume the one with the given id."""

    def emit(event: Event) -> None:
        for listener in listeners:
            listener(event)

    async with AsyncExitStack() as stack:
        log = ConversationLog(settings.project, resume)
        stack.callback(log.close)
        provider = await connect(settings)
        stack.push_async_callback(provider.close)
        embedder = await find_embedder(settings) if settings.embeddings else None
        bench = await stack.enter_async_context(open_workbench(settings, embedder))
        await bench.mcp.start(emit)
        wire = partial(_wire_conversation, settings, bench, approver, skills, emit)
        session = Session(settings, provider, bench, wire, log)
        session.resources.push_async_exit(stack.pop_all())
        return session


def _wire_conversation(
    settings: Settings,
    bench: Workbench,
    approver: Approver | None,
    skills: Sequence[Skill],
    tell_front_end: Listener,
    provider: Provider,
    log: ConversationLog,
) -> Conversation:
    def emit(event: Event) -> None:
        log(event)  # First, so that nothing is shown or run before it is stored.
        tell_front_end(event)

    @cache
    def warn_once(text: str) -> None:
        tell_front_end(Notice(text, warning=True))

    model = provider.model
    paths = bench.paths
    budget = bench.budget
    seen = SeenFiles()
    pending = PendingEdits(Patch(bench.paths, bench.tree))
    symbols = Symbols(paths, bench.tree, bench.index, bench.language_servers, budget)
    reviewer = partial(review, paths, bench.language_servers if settings.diagnostics else None)
    editor = Editor(paths, seen, reviewer, Formatters(settings.formatters, paths.root, bench.sandbox))
    commands = CommandRunner(paths, bench.sandbox, bench.jobs, budget)

    def prepare_action(action: Action) -> Prepared:
        assert isinstance(action, Edit | Command), "protocols work out only edits and commands"
        return editor.prepare_checked(action) if isinstance(action, Edit) else commands.prepare(action)

    def start_subtask() -> tuple[Agent, TurnProtocol]:
        return _wire_subtask(bench, provider, batches, briefing, tracker, progress_only(tell_front_end))

    mcp_tools = bench.mcp.choose_tools(tell_front_end)
    tools = reading_tools(paths, bench.tree, seen, budget, symbols, [bench.mcp.long_results])
    tools += editing_tools(paths, bench.tree, seen, editor, pending, symbols)
    tools += [commands.tool, TODO_TOOL, *subtask_tools(start_subtask, budget), *skill_tools(skills, budget), *mcp_tools]
    hooks = Hooks(settings.hooks, bench.guard, bench.checkpoints, log.id, emit)
    remember = bench.approvals.remember
    dispatcher = Dispatcher(tools, prepare_action, bench.guard, remember, bench.checkpoints, approver, emit, hooks)
    batches = Batches(dispatcher, budget, pending, editor.prepare_as_is)
    tracker = UsageTracker(settings.max_steps, approver)
    history = History(emit, log.steps)
    agent = Agent(provider, batches, history, emit, tracker, bench.budget, paths.secrets)
    window = ContextWindow(agent, budget, seen.forget_all)
    checks = Checks(settings.check, paths, bench.tree, bench.checkpoints, agent)
    instructions = project_instructions(paths, budget, warn_once)
    attacher = Attacher(paths, bench.index, budget)
    briefing = Briefing(
        paths, bench.tree, budget, attacher, dispatcher.observe, bench.sandbox.state, settings.check, warn_once
    )
    context = "\n\n".join(filter(None, [skill_catalog(skills, budget), instructions]))
    native = NativeProtocol(agent, window, budget, dispatcher.schemas, checks, briefing, context)
    project = Project(
        open_patch=partial(Patch, paths, bench.tree),
        index=bench.index,
        servers=bench.language_servers,
        checks=checks,
        approver=approver,
        observe=dispatcher.observe,
        instructions_for=briefing.instructions_for,
        is_sandboxed=bench.sandbox.state == "on",
        diagnostics=settings.diagnostics,
        tools=[tool.schema for tool in mcp_tools],
    )
    guided = GuidedProtocol(agent, window, project, instructions)
    protocol = choose_protocol(settings.tool_calls, model, native, guided, emit)
    return Conversation(log, emit, history, window, batches, agent, checks, protocol, native)


def _wire_subtask(
    bench: Workbench, provider: Provider, main: Batches, briefing: Briefing, tracker: UsageTracker, emit: Listener
) -> tuple[Agent, TurnProtocol]:
    """A history, a window and reading tools of its own, under the turn's guard and step limit."""
    paths = bench.paths
    seen = SeenFiles()
    history = History(emit)
    budget = Budget(bench.budget.window, bench.budget.bytes_per_token)
    symbols = Symbols(paths, bench.tree, bench.index, bench.language_servers, budget)
    dispatcher = replace(main.dispatcher, tools=reading_tools(paths, bench.tree, seen, budget, symbols), emit=emit)
    batches = replace(main, dispatcher=dispatcher, budget=budget)
    agent = Agent(provider, batches, history, emit, tracker, bench.budget, paths.secrets)
    window = ContextWindow(agent, budget, seen.forget_all)
    checks = Checks("off", paths, bench.tree, bench.checkpoints, agent)
    instructions = project_instructions(paths, budget, briefing.warn)
    native = NativeProtocol(agent, window, budget, dispatcher.schemas, checks, briefing, instructions)
    return agent, native
