"""Commands that are known not to work in the sandbox."""

import re
from dataclasses import dataclass

from coding_agent.guard.programs.git import Git
from coding_agent.guard.programs.options import split
from coding_agent.guard.shell.parts import Invocation


@dataclass(frozen=True)
class Need:
    reason: str
    network_only: bool = False


PACKAGES = Need("manages packages")

_INSTALLS = {
    "pip pip3 pipx": "install uninstall download",
    "uv": "add remove sync lock pip tool python",
    "poetry pdm pipenv pixi": "add remove install update lock sync",
    "npm pnpm yarn bun": "install i ci add remove uninstall update upgrade create dlx audit outdated view publish",
    "cargo": "add install fetch update publish",
    "go": "get install mod",
    "gem bundle composer": "install add require update",
    "apt apt-get dnf yum apk brew conda mamba micromamba rustup": "install add remove update upgrade create",
    "dotnet": "add restore",
}
_HOST_SERVICES = "docker docker-compose podman kubectl helm systemctl gh ssh scp sftp sudo doas uvx"
_NETWORK_CLIENTS = "curl wget ping dig nslookup nc psql mysql redis-cli mongosh"
_LOCAL_URL = re.compile(r"(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?([/?].*)?", re.DOTALL)
_NAMES_A_HOST = re.compile(r"(\w+://)?(?!127\.0\.0\.1|0\.0\.0\.0)[\w-]+\.\w")
_REQUEST_VALUES = (
    "-H --header -X --request -d --data --data-raw --data-binary --data-urlencode --json -F --form -o --output -w "
    "--write-out -m --max-time --connect-timeout --retry --retry-delay -b --cookie -c --cookie-jar -u --user -A -D "
    "--user-agent --dump-header -e --referer -r --range --max-redirs --retry-max-time"
)
_SENDS_OR_SAVES = "-X --request -d --data-raw --data-binary --data-urlencode --json -F --form -T --upload-file -O -K -c"


def need(call: Invocation) -> Need | None:
    operands = split(call.texts[1:], "--prefix -C --cwd --directory --filter").operands
    subcommand = operands[0] if operands else ""
    if call.texts == ["yarn"]:
        subcommand = "install"
    if call.program == "git" and Git.of(call.texts[1:]).writes():
        return Need("writes to git")
    for programs, subcommands in _INSTALLS.items():
        if call.program in programs.split() and subcommand in subcommands.split():
            return PACKAGES
    if call.program in _HOST_SERVICES.split():
        return Need("uses the machine's services or logins")
    if call.program in _NETWORK_CLIENTS.split() and not _may_be_local(call):
        return Need("uses the network", network_only=True)
    return None


def _may_be_local(call: Invocation) -> bool:
    """The sandbox passes the loopback to the servers of jobs. A host that only the shell can tell is tried there."""
    unknown = {word.text for word in call.words if not word.known}
    urls = _urls(call)
    return bool(urls) and all(
        not _NAMES_A_HOST.match(url.strip("\"'")) if url in unknown else _LOCAL_URL.fullmatch(url) for url in urls
    )


def _urls(call: Invocation) -> list[str]:
    values = {"curl": _REQUEST_VALUES, "wget": "-O -T -t"}.get(call.program)
    return list(split(call.texts[1:], values).operands) if values else []


def only_fetches_a_local_page(call: Invocation) -> bool:
    arguments = split(call.texts[1:], _REQUEST_VALUES)
    files = [value for option, value in arguments.values if option in ("-o", "--output", "-D", "--dump-header")]
    is_plain = not arguments.has(_SENDS_OR_SAVES) and set(files) <= {"-", "/dev/null"}
    is_local = all(_LOCAL_URL.fullmatch(url.strip('"')) for url in arguments.operands)
    return call.program == "curl" and bool(arguments.operands) and is_local and is_plain
