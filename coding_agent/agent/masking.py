"""The last step before a request leaves: secrets in it are masked, whichever way they came in."""

from dataclasses import replace

from coding_agent.core.messages import Request
from coding_agent.guard.masks import Secrets


def masked_request(request: Request, secrets: Secrets) -> Request:
    secrets.refresh()
    for message in request.messages:  # First, since a later message may tell that a word of an earlier one is a secret.
        if message.role != "assistant":
            secrets.scan(message.content)
    prefill = secrets.mask(request.prefill)
    messages = tuple(replace(message, content=secrets.mask_known(message.content)) for message in request.messages)
    return replace(request, messages=messages, prefill=prefill)
