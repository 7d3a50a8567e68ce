"""The versions of Ollama at which its behaviour changes."""

import re

Version = tuple[int, ...]

LLAMA_SERVER_FROM = (0, 30, 0)  # GGUF models run in llama.cpp's own server.
MLX_FORMATS_FROM = (0, 33, 1)  # The MLX runner enforces `format`.
GGUF_ONLY_FROM = (0, 34, 1)  # Ollama neither converts safetensors to GGUF nor quantizes a GGUF file.


def parse_version(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def version_text(version: Version) -> str:
    return ".".join(map(str, version))


def predates(version: Version, release: Version) -> bool:
    """Return whether a version is older than a release.

    An unknown version is not taken for an old one, nor is a build from source, which calls itself 0.0.0.
    """
    return any(version) and version < release
