"""Which values are secrets, told by their shape and by the name that they are stored under."""

import re
from collections.abc import Iterator
from typing import NamedTuple

URL_PASSWORD = re.compile(r"://(?:[^\s/:@]{0,200}:([^\s/@]{1,200})|([^\s/:@]{16,200}))@")

_CREDENTIAL = re.compile(
    r"(?<![a-z])(PASS|PAT|DSN|SALT|PIN)(?![a-z])|_PWD|TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|WEBHOOK"
    r"|(API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICEN[CS]E)[_-]?KEY|AUTHORIZATION|CONNECTION_?STRING|^OP_SESSION",
    re.IGNORECASE,
)
_PERHAPS_CREDENTIAL = re.compile(r"(?<![a-z])(KEYS?|AUTH|JWT)(?![a-z])|COOKIE|_SESSION$", re.IGNORECASE)
# `TOKEN_URL` and `SESSION_COOKIE_NAME` are about a secret, and are none.
_DESCRIBES = re.compile(
    r"[_.-](NAME|MODEL|HEADER|PREFIX|FIELD|TYPE|MODE|METHOD|PROVIDER|BACKENDS?|ALGORITHM|ISSUER|AUDIENCE|DOMAIN|HOST"
    r"|PORT|PATH|FILE|DIR|STORE|LENGTH|SIZE|LIMIT|COUNT|BUDGET|TTL|AGE|TIMEOUT|LIFETIME|EXPIR\w+|SECONDS|MINUTES|DAYS"
    r"|ENABLED|REQUIRED|SECURE|SAMESITE|USER|USERNAME|ENDPOINT|(?<!HOOK_)UR[LI])$",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"|true|false|yes|no|on|off|none|null|[01]", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[A-Za-z]{1,15}([_.:-]+([A-Za-z]{1,15}|v?\d{1,2}))*")
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{24,}")

# The formats that services give their keys, so that one is known wherever it stands.
_ISSUED = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
      (?:AKIA|ASIA)[A-Z2-70-9]{16}\b                                          # AWS
    | gh[pousr]_\w{30,} | github_pat_\w{40,} | gl(?:pat|rt|dt)-[\w-]{20,}     # GitHub, GitLab
    | sk-[\w-]{20,} | gsk_\w{40,} | xai-\w{40,} | hf_[A-Za-z0-9]{30,}         # Hosted models
    | AIza[\w-]{35} | GOCSPX-[\w-]{20,} | ya29\.[\w-]{30,}                    # Google
    | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,} | shp(?:at|ss|ca)_\w{32}    # Stripe, Shopify
    | x(?:ox[abeprs]|app)-[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{30,}             # Slack, SendGrid
    | npm_[A-Za-z0-9]{36} | pypi-[\w-]{50,} | dckr_pat_[\w-]{20,}             # Registries
    | do[opr]_v1_\w{64} | hv[sb]\.[\w-]{24,} | AGE-SECRET-KEY-1\w{58}         # DigitalOcean, Vault, age
    | eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}                                # JSON web tokens
    | (?<=hooks\.slack\.com/services/)[\w/]{30,} | (?<=discord\.com/api/webhooks/)[\w/-]{40,}
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?:(?!-----).){1,20000})", re.DOTALL)
_PUBLIC_BLOCK = re.compile(r"-----BEGIN (?![A-Z ]{0,20}PRIVATE)[A-Z\d ]{1,40}-----[^-]*")
_KEY_LINE = re.compile(r"\\n|([A-Za-z0-9+/]{20,}={0,2})")
# A key's lines have a fixed width, so they are known without its first, after whatever a search or a diff puts before.
_LOOSE_KEY_LINE = re.compile(
    r"^(?:[^\s:]{1,200}:)?(?: *\d+[:\t-])?[+-]?[ \t]*([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)\r?$", re.MULTILINE
)
_LAST_KEY_LINE = re.compile(r"([A-Za-z0-9+/=]{12,76})\r?\n.{0,200}\Z")
_KEY_END = re.compile(r"-----END [A-Z ]{0,20}PRIVATE KEY")

_NAME_HINT = re.compile(
    r"(?:pass|pwd|secret|token|key|credential|authoriz|salt|dsn|_pat|webhook|connection)[\w.-]{0,40}"
)
_NAME_START = re.compile(r"[\w.-]*")  # Matched backwards.
_PASSWORD_NAME = re.compile(
    r"(?i:pass(word|wd|phrase)|[_.-]pwd|(?<![a-z])pass|requirepass|secret([_-]?key)?)([_-]?\d|_[A-Z]+)?$|Pass$|Pwd$"
)
_KEY_NAME = re.compile(r"(token|authorization|(api|access|private|signing|encryption|master)[_-]?key)$", re.IGNORECASE)
# What the formats of configuration put between a name and its value.
_BETWEEN = r"""(?:
      [ \t"'`\\\])(>:=,|?&*{]++ | (?<=:)- | \r?\n[ \t]*(?=["'<]?(?i:value|default|string)\b) | (?<=[|>(=])-?\r?\n
    | </\w+> | <?!\[CDATA\[ | <?(?i:value|default|string|str|bearer|basic|token|or)\b
    ){1,12}+"""
_VALUE = re.compile(
    rf"""{_BETWEEN}(?:
      (?<=["'`])(?P<quoted>[^\s"'`]{{4,300}}?)(?=\\?["'`])
    | (?P<bare>[^\s"'`<>,;&()\[\]{{}}\\]{{4,300}}+)(?![(\[{{])
    )""",
    re.VERBOSE,
)
# A word without quotes that is an argument, an attribute, a constant, a variable or a type.
_CODE = re.compile(r"[,(]|\b\w+(\.\w+)+$|\b[A-Z\d]+(_[A-Z\d]+)+$| [a-z]+(_[a-z\d]+)+$|\w(Key|Token)\b")
_NO_SECRET = re.compile(r"[Pp]ass\s+\w|public[A-Z]")  # The verb, and what is meant to be known.
_ASSIGNMENT = r"""["'\]]{0,2}(?:: ?&?\w{1,10}| string)?[ \t]{0,20}(?::=|=>|=|:)[ \t]{0,20}"""
_ASSIGNED_LITERAL = re.compile(rf"""{_ASSIGNMENT}(["'])(?P<value>[^\s"']{{4,100}})\1(?!\s*[+%.]\s*\w)""")
_ASSIGNED_PHRASE = re.compile(rf"""{_ASSIGNMENT}(["'])(?P<value>[^\n"']{{4,100}})\1""")
_ASSIGNED_WORD = re.compile(r"(?: ?= ?|: |>)(?P<value>[^\s\"'<>;]{4,100})(?=[;<]|[ \t]*(?:\r?\n|$)| +#)")
_SQL_PASSWORD = re.compile(r"IDENTIFIED (?:WITH \w+ )?BY '([^\s']{4,100})'")
_PLACEHOLDER = re.compile(
    r"""^[$<{%\[~/.-] | ^[@!*&][a-z_./-]*$ | [{(\[<].*[})\]>] | \$\{ | :// | \\ | \.\.\.
    | ^(.)\1+$ | ^\#[\da-f]{3,8}$ | x{4} | \*{3}
    | change[_-]?(me|it|this) | your[_\ -] | example | placeholder | dummy | redacted | replace | ^todo
    | ^(sha|md|utf|base|argon|pbkdf|aes|rsa|x|u?int|bytes|oauth)-?\d[\w-]*$
    | ^[a-z_.:-]*(pass|pwd|secret|token|key|credential)[a-z_.:-]*$
    | ^(true|false|none|null|nil|undefined|string|bytes|bool(ean)?|text|number|required|optional|hidden|default|value
       |admin|root|guest|test|user|postgres|mysql|redis|localhost|development|production)$""",
    re.VERBOSE | re.IGNORECASE,
)
_CONFIGURATION = re.compile(r"\.(ya?ml|ini|cfg|conf|cnf|config|properties|xml|sh|service)$|Dockerfile")
_SAMPLE_PATH = re.compile(
    r"(^|[/._-])((conf|doc)?tests?|specs?|testdata|fixtures?|mocks?|e2e|examples?|samples?|template)([/._-]|$)"
    r"|[a-z]Tests?\.\w+$"
)
# Hiding `postgres`, a path or a local address wherever it stands would garble more than it protects.
_ORDINARY = re.compile(r"[A-Za-z][a-z_.-]{,10}|\d{,7}|.{,5}|[/~$].*|https?://(localhost|127\.0\.0\.1)(:\d+)?/?")
# Unlike `TOKEN_STORAGE=`, whose value may well be a name in the code.
_ENDS_IN_SECRET = re.compile(r"(pass(word|wd|phrase)?|pwd|secret|token|key)\W*$|://", re.IGNORECASE)


class Credential(NamedTuple):
    value: str
    prefix: str = ""  # If there is one, the value is a secret only after it, since it is an ordinary word too.
    is_plain: bool = False  # It could be a password that a person chose, and so one that a test made up.


def credentials_in(text: str, path: str = "") -> set[Credential]:
    """The keys, tokens and passwords that their shape or their name gives away. `path` tells the text's format."""
    found = {Credential(value) for value in _ISSUED.findall(text) if is_random(value)}
    found.update(map(Credential, _private_key_lines(text)))
    found.update(_logins(text))
    is_configuration = _CONFIGURATION.search(path) is not None
    for start, end in _names(text):
        if credential := _named_value(text, start, end, is_configuration):
            found.add(credential)
    return found


def password(value: str, prefix: str) -> Credential:
    """A value that is known to be a secret after this prefix, and elsewhere too unless it is commonplace."""
    if looks_opaque(value):
        return Credential(value)
    may_be_code = _IDENTIFIER.fullmatch(value) and not _ENDS_IN_SECRET.search(prefix)
    if may_be_code or _ORDINARY.fullmatch(value):
        return Credential(value, prefix, is_plain=True)
    return Credential(value, is_plain=True)


def is_long_word(credential: Credential) -> bool:
    """Whether it is a password like `marmalade`: a word, but none that every project has."""
    value = credential.value
    is_word = value.isalpha() and len(value) >= 8 and not _PLACEHOLDER.search(value)
    return is_word and _ENDS_IN_SECRET.search(credential.prefix) is not None


def is_sample_path(path: str) -> bool:
    """Whether the file is a test or an example, whose passwords are made up."""
    return _SAMPLE_PATH.search(path) is not None


def is_secret_setting(name: str, value: str) -> bool:
    """Whether a variable or a setting holds a credential. `MAX_TOKENS=512` and `SORT_KEY=created_at` do not."""
    if any(map(is_random, _ISSUED.findall(value))):
        return True
    if _SWITCH.fullmatch(value) or (_DESCRIBES.search(name) and not (looks_opaque(value) and "/" not in value)):
        return False
    if re.fullmatch(r"[\d.]{1,9}", value):
        return re.search("PASS|PWD|PIN|SECRET", name, re.IGNORECASE) is not None
    return bool(_CREDENTIAL.search(name) or (_PERHAPS_CREDENTIAL.search(name) and not _IDENTIFIER.fullmatch(value)))


def looks_opaque(value: str) -> bool:
    return _OPAQUE.fullmatch(value) is not None and not _IDENTIFIER.fullmatch(value)


def _private_key_lines(text: str) -> Iterator[str]:
    for body in _PRIVATE_KEY.findall(text):
        yield from filter(None, _KEY_LINE.findall(body))
    for line in _LOOSE_KEY_LINE.findall(_PUBLIC_BLOCK.sub("", text)):
        if is_random(line) and not line.islower() and not line.isupper():  # Unlike a checksum.
            yield line
    for end in _KEY_END.finditer(text):
        if last := _LAST_KEY_LINE.search(text, max(end.start() - 300, 0), end.start()):
            yield last[1]


def _logins(text: str) -> Iterator[Credential]:
    """The passwords in addresses and in SQL."""
    for login in URL_PASSWORD.finditer(text):
        value = login[1] or login[2]
        if is_random(value):
            yield Credential(value)
        elif login[1] and len(value) >= 4 and ":" not in value and not _PLACEHOLDER.search(value):
            yield password(value, text[login.start() : login.start(1)])
    for login in _SQL_PASSWORD.finditer(text):
        if not _PLACEHOLDER.search(login[1]):
            yield password(login[1], text[login.start() : login.start(1)])


def _names(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each word that may be a secret's name."""
    lowered = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length.
    for hint in _NAME_HINT.finditer(lowered):
        before = _NAME_START.match(lowered[max(hint.start() - 60, 0) : hint.start()][::-1])
        assert before
        yield hint.start() - before.end(), hint.end()


def _named_value(text: str, start: int, end: int, is_configuration: bool) -> Credential | None:
    name = text[start:end]
    is_password = _PASSWORD_NAME.search(name) is not None
    if _NO_SECRET.match(text, start) or not (is_password or _CREDENTIAL.search(name)):
        return None
    if found := _literal_after(text, end, is_configuration):
        value = found["quoted"] or found["bare"]
        if len(value) >= 12 and is_random(value) and is_secret_setting(name, value):
            return Credential(value)
        if _may_be_chosen(name) and _looks_like_password(value) and not _is_list_item(found):
            return password(value, text[start : found.end() - len(value)])
    if not is_password or _DESCRIBES.search(name):
        return None
    found = _assigned(text, name, end, is_configuration)
    if found and not _PLACEHOLDER.search(found["value"]):
        return password(found["value"], text[start : found.start("value")])
    return None


def _literal_after(text: str, end: int, is_configuration: bool) -> re.Match[str] | None:
    """The value after a name, unless it is a name in code itself."""
    found = _VALUE.match(text, end)
    if found is None or found["quoted"] or is_configuration:
        return found
    return None if _CODE.search(found[0]) else found


def _may_be_chosen(name: str) -> bool:
    """Whether the name says so plainly that its value need not look random."""
    return bool(_PASSWORD_NAME.search(name) or _KEY_NAME.search(name)) and not _DESCRIBES.search(name)


def _is_list_item(found: re.Match[str]) -> bool:
    """Return whether a value is an item, as in `["password", "address12"]` but not `define("PASSWORD", "plum12")`."""
    follows_comma = re.match(r"""["'`]?,\s*["'`](?!(value|default)\b)""", found[0], re.IGNORECASE) is not None
    return follows_comma and not re.match(r"""["'`]\s*\)""", found.string[found.end() : found.end() + 20])


def _assigned(text: str, name: str, end: int, is_configuration: bool) -> re.Match[str] | None:
    """A value of any shape, where it cannot be code."""
    is_constant = name.isupper()
    literal = (_ASSIGNED_PHRASE if is_constant else _ASSIGNED_LITERAL).match(text, end)
    if literal:
        is_label = not is_constant and literal["value"].isalpha() and not re.fullmatch("[a-z]+", literal["value"])
        return None if is_label else literal  # As in a translation.
    word = _ASSIGNED_WORD.match(text, end)
    if not word or is_configuration:
        return word
    if word[0].startswith(" ") or not re.fullmatch(r"[a-zA-Z\d!@#$%^*-]+", word["value"]):
        return None
    return word if is_constant or re.fullmatch(r"[a-z]+\d+", word["value"]) else None


def _looks_like_password(value: str) -> bool:
    """Return whether a value could be a password.

    Unlike a word or a name in code, it has letters together with a number or a sign.
    """
    if len(value) < 6 or _PLACEHOLDER.search(value) or re.search("[=:/]", value):
        return False
    return bool(re.search("[A-Za-z]", value) and re.search(r"\d\d|[!@#$%^*].*\d|\d.*[!@#$%^*]|[a-z]\d[a-z]", value))


def is_random(value: str) -> bool:
    """Return whether a value looks generated.

    Unlike a name, a placeholder, a template or an address, it keeps changing between letters, digits and case.
    """
    if len(value) < 8 or len(set(value)) < 7 or re.search(r"\$\{|\{\{|^[$<{]|%\(|://|\\[a-z]|\{\w*\}|EXAMPLE", value):
        return False
    mixed = len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", value))
    humps = len(re.findall(r"[a-z][A-Z][A-Z]|[A-Z][a-z][A-Z]", value))
    return mixed + humps >= 3 or (value.startswith(("AKIA", "ASIA")) and value.isupper())
