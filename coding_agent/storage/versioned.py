"""Small versioned JSON files."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.errors import AgentError
from coding_agent.core.messages import Json


@dataclass(frozen=True)
class VersionedFile:
    path: Path
    version: int

    def load(self) -> Json:
        """The stored fields, or none if the file does not exist yet."""
        try:
            fields: Json = json.loads(self.path.read_bytes())
            newer = fields.pop("version") > self.version
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise AgentError(f"{self.path} is damaged ({error}). Fix it or delete it.") from error
        if newer:
            raise AgentError(f"{self.path} was written by a newer coding-agent. Upgrade to open it.")
        return fields

    def save(self, fields: Json) -> None:
        """Replace the file in one step, so that a reader never sees half of it."""
        descriptor, name = tempfile.mkstemp(dir=self.path.parent)
        try:
            with os.fdopen(descriptor, "w") as staged:
                json.dump({"version": self.version, **fields}, staged, indent=2)
                staged.flush()
                os.fsync(descriptor)
            Path(name).replace(self.path)
        finally:
            Path(name).unlink(missing_ok=True)
