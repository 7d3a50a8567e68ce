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
