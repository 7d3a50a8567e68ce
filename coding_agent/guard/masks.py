"""Masks in place of secret values, and the way back. Each value has a mask of its own."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from coding_agent.core.messages import Request
from coding_agent.guard.credentials import Credential, credentials_in, is_random, is_sample_path

HIDDEN = "[secret]"  # For text that has no one value, such as the diff of a secret file.
MASK = re.compile(r"(?<![\w\])])\[secret\]|\[secret-[0-9a-f]{6}\]")  # `table[secret]` is code.

_KEY = os.urandom(16)  # Without it, a mask would let a guess at the password be checked.
_LONG_WORD = re.compile(r"[\w+/-]{12,}")


def mask_of(value: str) -> str:
    digest = hashlib.blake2b(value.encode(errors="replace"), key=_KEY, digest_size=3)
    return f"[secret-{digest.hexdigest()}]"


class Secrets:
    """The secret values met so far. Once known, a value is masked wherever it turns up, whole or cut short."""

    def __init__(self) -> None:
        self.stored: Callable[[], Iterable[Credential]] = tuple  # Reads those in secret files and the environment.
        self._has_read_stored = False
        self._known: set[Credential] = set()
        self._suspected: set[Credential] = set()  # Met in text that may have come from a test.
        self._made_up: set[str] = set()  # The passwords of tests and examples.
        self._typed: list[str] = []
        self._scanned: set[int] = set()

    def refresh(self) -> None:
        self.add(self.stored())
        self._has_read_stored = True

    def add(self, credentials: Iterable[Credential]) -> None:
        self._known |= {credential for credential in credentials if credential.value}

    def spare(self, typed: str) -> None:
        """A secret that the user types is meant for the model."""
        self._typed.append(typed)

    def scan(self, text: str, path: str = "") -> None:
        """Learn the secrets in a text. Give a file whole, since a part may lack the name or line that tells one."""
        if (fingerprint := hash((text, path))) in self._scanned:
            return
        for credential in credentials_in(MASK.sub("<>", text), path):  # A mask looks random too.
            if credential.is_plain and not path:
                self._suspected.add(credential)
            elif credential.is_plain and is_sample_path(path):
                self._made_up.add(credential.value)
            else:
                self._known.add(credential)
        self._scanned.add(fingerprint)

    def mask(self, text: str) -> str:
        """The text with a mask for each secret, known or new. Every line stays a line."""
        self.scan(text)
        return self.mask_known(text)

    def mask_known(self, text: str) -> str:
        """Mask only the secrets that are known already.

        For a model's own words, in which a new key is one that it has made up.
        """
        credentials = self._credentials()
        text = _replaced(text, credentials, self._stand_in)
        values = "\n".join(credential.value for credential in credentials)
        pieces = {Credential(word) for word in set(_LONG_WORD.findall(text)) if word in values and is_random(word)}
        self.add(pieces)
        return _replaced(text, pieces, self._stand_in)

    def remove(self, text: str, path: str) -> str:
        """A file's text less its secrets. Nothing is learned, since all of a project passes through here."""
        return _replaced(text, self._credentials() | credentials_in(text, path), lambda value: "")

    def unmask(self, text: str, source: str | None) -> str:
        """The text with the values back that `source` holds, or all of them if it is None."""
        if not MASK.search(text):
            return text
        values = {mask_of(value): value for value in self.values_in(source)}
        return MASK.sub(lambda mask: values.get(mask[0], mask[0]), text)

    def values_in(self, text: str | None) -> set[str]:
        """The known values that the text holds, or all of them if it is None."""
        met = self._known | self._suspected
        return {credential.value for credential in met if text is None or credential.prefix + credential.value in text}

    def _credentials(self) -> set[Credential]:
        if not self._has_read_stored:
            self.refresh()
        return self._known | {found for found in self._suspected.copy() if found.value not in self._made_up}

    def _stand_in(self, value: str) -> str:
        return value if any(value in typed for typed in self._typed) else mask_of(value)


def _replaced(text: str, credentials: Iterable[Credential], stand_in: Callable[[str], str]) -> str:
    """Replace each credential with its stand-in.

    In one pass and the longest first, so that no value is found inside another, or inside a mask.
    """
    places = [(start, credential.value) for credential in credentials for start in _starts(credential, text)]
    if not places:
        return text
    places += [(mask.start(), mask[0]) for mask in MASK.finditer(text)]
    parts, position = [], 0
    for start, value in sorted(places, key=lambda place: (place[0], -len(place[1]))):
        if start >= position:
            parts += [text[position:start], value if MASK.fullmatch(value) else stand_in(value)]
            position = start + len(value)
    return "".join([*parts, text[position:]])


def _starts(credential: Credential, text: str) -> Iterator[int]:
    """Where the value stands in the text."""
    wanted = credential.prefix + credential.value
    start = text.find(wanted)
    while start >= 0:
        yield start + len(credential.prefix)
        start = text.find(wanted, start + len(wanted))


def masked_request(request: Request, secrets: Secrets) -> Request:
    """Mask the secrets in a request that is about to leave, whichever way they came in."""
    secrets.refresh()
    for message in request.messages:  # First, since a later message may tell that a word of an earlier one is a secret.
        if message.role != "assistant":
            secrets.scan(message.content)
    prefill = secrets.mask(request.prefill)
    messages = tuple(replace(message, content=secrets.mask_known(message.content)) for message in request.messages)
    return replace(request, messages=messages, prefill=prefill)
