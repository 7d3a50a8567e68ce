"""`coding-agent acp`: serving an editor, or setting up a model in a terminal that the editor has opened."""

import os
import stat
import sys
from collections.abc import Mapping
from importlib.util import find_spec

from coding_agent.core.errors import AgentError, UsageError, missing_extra
from coding_agent.frontends.plain import say
from coding_agent.frontends.signals import run_until_signalled
from coding_agent.frontends.subcommands import run_subcommand
from coding_agent.settings.loading import load_settings

# To sign in, an editor starts the same command in a terminal, and can only add to it.
SETUP_VARIABLE = "CODING_AGENT_ACP_SETUP"


def run_acp(flags: Mapping[str, object], trust: bool) -> int:
    if os.environ.get(SETUP_VARIABLE):
        return run_subcommand("setup", load_settings(flags, trust=trust, warn=say), source=None, force=False)
    if not find_spec("acp"):
        raise AgentError(missing_extra("acp"))
    modes = [os.fstat(stream.fileno()).st_mode for stream in (sys.stdin, sys.stdout)]
    if not all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes):
        raise UsageError("`acp` is for an editor to start, with pipes as stdin and stdout. See docs/editors.md.")
    from coding_agent.frontends.acp.agent import serve

    return run_until_signalled(serve(flags, trust))
