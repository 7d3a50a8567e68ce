"""Failures that are expected. Any other exception is a bug, and is logged."""


class AgentError(Exception):
    """A failure for the user. The message gives the cause and the next step."""


class UsageError(AgentError):
    """A wrong flag, setting or folder."""


class ProviderError(AgentError):
    """The model's server failed, and trying again did not help or would not."""


class ContextOverflow(ProviderError):
    """The request does not fit the window."""


class MalformedCall(ProviderError):
    """The server could not parse the tool call that its model wrote."""


class ToolsUnsupported(ProviderError):
    """The server refuses tool schemas for this model."""


class ToolError(Exception):
    """A mistake that the model can fix. The message becomes the call's result, and says how."""


def missing_extra(name: str) -> str:
    """Say how to get an optional dependency. Plain pip does not reach an environment that pipx or uv has made."""
    return (
        f"The {name} extra is not installed. "
        f"Add it with the tool that installed coding-agent (pipx, uv or pip), as in: pip install '.[{name}]'"
    )
