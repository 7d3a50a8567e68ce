"""The @paths in a message."""

import os
import re
from pathlib import Path

from coding_agent.tools.images import is_image

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]{1,1000})"|(\S{1,250}))')


def mentioned_paths(message: str, root: Path) -> list[str]:
    """Return the @paths in a message.

    Only what exists is a path: @property and @types/node are just words. Images travel another way.
    """
    found = []
    for quoted, bare in _MENTION.findall(message):
        spellings = [quoted] if quoted else [bare, bare.rstrip(".,;:!?)")]
        found += [path for path in spellings if path and os.path.lexists(root / path)][:1]
    return [path for path in dict.fromkeys(found) if not is_image(Path(path))]
