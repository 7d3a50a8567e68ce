"""Commands that are known not to work in the sandbox."""

from dataclasses import dataclass

from coding_agent.guard.programs.git import Git
from coding_agent.guard.programs.options import split
from coding_agent.guard.shell.parts import Invocation


@dataclass(frozen=True)
class Need:
    reason: str
    network_only: bool = False


SERVER = Need("a server must be reachable", network_only=True)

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
_SERVERS = "uvicorn gunicorn hypercorn http.server http-server serve nodemon streamlit"
_SERVING = "dev start serve server runserver preview"
_SERVER_LAUNCHERS = "npm pnpm yarn bun next vite nuxt astro ng rails php hugo mkdocs fastapi manage.py"


def need(call: Invocation) -> Need | None:
    operands = split(call.texts[1:], "--prefix -C --cwd --directory --filter").operands
    subcommand = operands[0] if operands else "install" if call.texts == ["yarn"] else ""
    if call.program == "git" and Git.of(call.texts[1:]).writes():
        return Need("it writes to git")
    for programs, subcommands in _INSTALLS.items():
        if call.program in programs.split() and subcommand in subcommands.split():
            return Need("it manages packages")
    if call.program in _HOST_SERVICES.split():
        return Need("it uses the machine's services or logins")
    if call.program in _NETWORK_CLIENTS.split():
        return Need("it uses the network", network_only=True)
    return None


def is_server(call: Invocation) -> bool:
    if call.program in _SERVERS.split() or call.texts[:2] == ["flask", "run"] or call.texts == ["vite"]:
        return True
    return call.program in _SERVER_LAUNCHERS.split() and bool(set(call.texts[1:3]) & set(_SERVING.split()))
