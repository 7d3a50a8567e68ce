"""The sandbox on macOS. It has not been tested on a Mac."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from coding_agent.workspace.running.networks import program_output
from coding_agent.workspace.sandbox import toolchains
from coding_agent.workspace.sandbox.layout import Layout
from coding_agent.workspace.sandbox.toolchains import real

# No rule opens the keychain, the clipboard, Apple events or the service that starts applications.
_SERVICES = """
    system.opendirectoryd.libinfo system.opendirectoryd.membership bsd.dirhelper system.notification_center
    system.logger logd PowerManagement.control FSEvents
"""
_NETWORK_SERVICES = "SystemConfiguration.DNSConfiguration SystemConfiguration.configd networkd ocspd trustd.agent"
_ORDINARY_WORK = """(allow process-exec process-fork) (allow signal process-info* (target same-sandbox))
(allow sysctl-read user-preference-read ipc-posix-sem ipc-posix-shm pseudo-tty mach-host*)
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+)$"))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read* file-test-existence)"""
# The extension marks the terminals that the command itself has opened, so it cannot type into the user's.
_OWN_TERMINALS = """(allow file-write* file-write-data file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))"""
_LOOPBACK = (
    '(allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))'
)
_INTERNET = """(allow network* (local ip) (remote ip)) (allow system-socket)
(allow network-outbound (literal "/private/var/run/mDNSResponder"))"""
# Programs go on without a file of settings that is missing, and stop at one that is forbidden.
_AS_MISSING = "(with errno ENOENT)"


@dataclass(frozen=True)
class Seatbelt:
    program: str
    scratch: Path
    temporary: tuple[Path, ...] = ()  # Scripts, `mktemp` and Apple's git write there, whatever TMPDIR says.

    @classmethod
    def for_this_machine(cls, program: str, scratch: Path) -> "Seatbelt":
        own = program_output("/usr/bin/getconf", "DARWIN_USER_TEMP_DIR").splitlines()
        return cls(program, scratch, tuple(map(real, ["/tmp", *own])))

    def command(self, layout: Layout, network: bool, read_only: bool) -> list[str]:
        """Of the rules that match, the last one holds."""
        writable = [] if read_only or layout.copy else layout.open
        rules = [
            "(version 1) (deny default)",
            _ORDINARY_WORK,
            _OWN_TERMINALS,
            *_network_rules(layout, network),
            *_socket_rules([self.scratch, *writable]),
            *self._file_rules(layout, writable),
        ]
        return [self.program, "-p", "\n".join(filter(None, rules))]

    def variables(self) -> dict[str, str]:
        """Return the variables that a confined command gets.

        Nothing can be mounted over the user's caches, so tools are sent to private ones.
        """
        cache, gradle, temporary = (self.scratch / name for name in ("cache", "gradle", "tmp"))
        temporary.mkdir(exist_ok=True)
        toolchains.link_downloads(cache)
        return {
            "TMPDIR": str(temporary),
            "XDG_CACHE_HOME": str(cache),
            **{name: str(cache / name) for name in toolchains.CACHE_VARIABLES if name != "CARGO_TARGET_DIR"},
            **toolchains.private_gradle_home(gradle, gradle),
        }

    def _file_rules(self, layout: Layout, writable: list[Path]) -> list[str]:
        shown = [*layout.open, *layout.visible, *layout.packages, self.scratch]
        holders = {folder for path in (*layout.protected, *layout.secrets) for folder in path.parents}
        return [
            _rule(f"deny file-read-data {_AS_MISSING}", layout.hidden),
            _rule("allow file-read-data", dict.fromkeys([*shown, *map(real, shown)])),
            _rule("allow file-write*", self.temporary),
            _rule("deny file-write*", [*layout.homes, *layout.open]),  # They may lie in a temporary folder.
            _rule("allow file-write*", [*writable, self.scratch]),
            # Rules go by path, so moving a folder would take what it holds out of them.
            _rule("deny file-write-unlink", sorted(holders), "literal"),
            _rule("deny file-write*", [*layout.protected, *layout.secrets]),
            _rule(f"deny file-read* file-read-data file-test-existence {_AS_MISSING}", layout.secrets),
        ]


def _network_rules(layout: Layout, network: bool) -> list[str]:
    if network:
        return [*map(_service_rule, f"{_SERVICES} {_NETWORK_SERVICES}".split()), _INTERNET]
    # The loopback is the machine's own, so the user's servers are shut out one by one.
    closed = [f'(deny network-outbound (remote ip "localhost:{port}"))' for port in sorted(layout.closed_ports)]
    return [*map(_service_rule, _SERVICES.split()), _LOOPBACK, *closed]


def _service_rule(service: str) -> str:
    return f'(allow mach-lookup (global-name "com.apple.{service}"))'


def _socket_rules(folders: list[Path]) -> list[str]:
    """Allow Unix sockets in these folders. Not in all of /tmp, where database servers and ssh-agent keep theirs."""
    rules = []
    for place in (_filter("subpath", folder) for folder in folders):
        rules.append(f"(allow network-bind network-inbound (local unix-socket {place}))")
        rules.append(f"(allow network-outbound (remote unix-socket {place}))")
    return rules


def _rule(verb: str, paths: Iterable[Path], kind: str = "subpath") -> str:
    filters = " ".join(_filter(kind, path) for path in paths)
    return f"({verb} {filters})" if filters else ""


def _filter(kind: str, path: Path) -> str:
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"')
    return f'({kind} "{escaped}")'
