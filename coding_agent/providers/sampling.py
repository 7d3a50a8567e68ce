"""The sampling options that the user has set for a model."""

from fnmatch import fnmatchcase

from coding_agent.core.messages import Json
from coding_agent.core.settings import Settings


def chosen_sampling(settings: Settings, model: str) -> Json:
    """Each option comes from the table with the model's own name, else from the first glob that matches it."""
    name = _plain(model)
    named: Json = {}
    matched: Json = {}
    for pattern, options in settings.sampling.items():
        if _plain(pattern) == name:
            named = options | named
        elif fnmatchcase(name, _plain(pattern)):
            matched = options | matched
    return matched | named


def _plain(name: str) -> str:
    return name.lower().removesuffix(":latest")
