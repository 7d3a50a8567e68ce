"""Splitting prose into sentences."""

import re

_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])(?=.)|\n+")


def sentences_of(text: str) -> list[str]:
    return _BREAK.split(text)
