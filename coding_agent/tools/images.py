"""Image files, for models that can see."""

import base64
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from coding_agent.core.errors import ToolError
from coding_agent.core.messages import Image
from coding_agent.workspace.text import read_bytes

MAX_IMAGE_BYTES = 3_750_000  # Bytes. In Base64 that is 5 MB, the lowest limit among the providers.

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_SUFFIX = r"\.(?:png|jpe?g|gif|webp)"
# A terminal quotes a dropped path, escapes its spaces, or makes a URL of it.
_NAMED = re.compile(
    rf"""(?<![^\s(])(@?)(?:(["'])([^\n"']{{1,1000}}{_SUFFIX})\2|((?:\\.|[^ \t\n\\]){{1,1000}}{_SUFFIX})(?![\w/]))""",
    re.IGNORECASE,
)


def is_image(path: Path) -> bool:
    return re.fullmatch(_SUFFIX, path.suffix, re.IGNORECASE) is not None


def load_image(path: Path) -> Image:
    return image_from(read_bytes(path), path.name)


def image_from(content: bytes, name: str) -> Image:
    """Return an image for a file's bytes.

    Its type is that of its content, since servers refuse a JPEG that is declared as a PNG.
    """
    if len(content) > MAX_IMAGE_BYTES:
        raise ToolError(f"{name} has {len(content):,} bytes, and an image may have {MAX_IMAGE_BYTES:,}. Shrink it.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, content):
            return Image(media_type, base64.b64encode(content).decode())
    raise ToolError(f"{name} is not a PNG, JPEG, GIF or WebP image.")


def named_images(text: str, root: Path) -> Iterator[Path]:
    """The images that a user's message names with @, or by a full path. They may lie outside the project."""
    for at, _, quoted, bare in _NAMED.findall(text):
        name = quoted or re.sub(r"\\(.)", r"\1", bare)
        if name.startswith("file://"):
            name = unquote(name.removeprefix("file://"))
        path = root / (Path.home() / name[2:] if name.startswith("~/") else name)
        if (at or name.startswith(("/", "~/"))) and os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise.)
            yield path
