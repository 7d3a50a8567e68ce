"""The header of a GGUF file, version 3. The tensors' bytes follow it, each padded to the alignment."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass

ALIGNMENT = 32
F32, BF16 = 0, 30

Value = bool | int | float | str | list[int] | list[str]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Sequence[int]  # Outermost first, as in safetensors.
    kind: int

    @property
    def size(self) -> int:
        return math.prod(self.shape) * (4 if self.kind == F32 else 2)


def header(metadata: dict[str, Value], tensors: Sequence[Tensor]) -> bytes:
    parts = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(metadata))]
    parts += [_string(key) + _value(value) for key, value in metadata.items()]
    offset = 0
    for tensor in tensors:
        rank = len(tensor.shape)
        parts += [_string(tensor.name), struct.pack(f"<I{rank}QIQ", rank, *reversed(tensor.shape), tensor.kind, offset)]
        offset += tensor.size + len(padding(tensor.size))
    content = b"".join(parts)
    return content + padding(len(content))


def padding(size: int) -> bytes:
    return bytes(-size % ALIGNMENT)


def _string(text: str) -> bytes:
    content = text.encode()
    return struct.pack("<Q", len(content)) + content


def _value(value: Value) -> bytes:
    """The format's number for the type, then the value."""
    match value:
        case bool():
            return struct.pack("<I?", 7, value)
        case int():
            return struct.pack("<II", 4, value)
        case float():
            return struct.pack("<If", 6, value)
        case str():
            return struct.pack("<I", 8) + _string(value)
        case [str(), *_]:
            return struct.pack("<IIQ", 9, 8, len(value)) + b"".join(_string(str(item)) for item in value)
        case _:
            return struct.pack(f"<IIQ{len(value)}i", 9, 5, len(value), *value)
