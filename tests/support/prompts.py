"""How much of each request a server with a prefix cache has to read."""

import json
from difflib import SequenceMatcher
from itertools import pairwise, takewhile


def prompt_lines(body):
    """A chat request, laid out as a template would."""
    lines = [json.dumps(tool) for tool in body.get("tools", ())]
    for message in body["messages"]:
        calls = [json.dumps(call["function"]) for call in message.get("tool_calls", ())]
        lines += [f"<{message['role']}>", *message["content"].splitlines(), *calls]
    return lines


def read_per_new_text(bodies):
    """The text after the prefix shared with the request before, over the text that a diff of the two finds new."""
    read = new = 0
    for earlier, later in pairwise(map(prompt_lines, bodies)):
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(earlier, later, strict=False))))
        earlier, later = earlier[shared:], later[shared:]
        kept = SequenceMatcher(None, earlier, later, autojunk=False).get_matching_blocks()
        read += size(later)
        new += size(later) - sum(size(later[start : start + length]) for _, start, length in kept)
    return read / new


def size(lines):
    return sum(len(line) + 1 for line in lines)
