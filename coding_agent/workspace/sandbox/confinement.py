"""The sandbox as the rest of the agent sees it, whichever program enforces it, if any does."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from coding_agent.core.actions import FileChange
from coding_agent.core.settings import SandboxSetting
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.running.environment import command_environment
from coding_agent.workspace.running.networks import HostNetwork
from coding_agent.workspace.sandbox.bubblewrap import Bubblewrap
from coding_agent.workspace.sandbox.git_attributes import hide_from_diffs
from coding_agent.workspace.sandbox.layout import Layout, Surveyor, surroundings
from coding_agent.workspace.sandbox.mirror import Mirror
from coding_agent.workspace.sandbox.relocation import Relocation
from coding_agent.workspace.sandbox.scratch import Scratch, temporary_folder
from coding_agent.workspace.sandbox.seatbelt import Seatbelt
from coding_agent.workspace.sandbox.stand_ins import Finding, clean_up
from coding_agent.workspace.sandbox.trial import ProjectCopy, UnusableCopy, make_overlay

Backend = Bubblewrap | Seatbelt

_CLOCK_LAG_NS = 20_000_000  # Of the times that the kernel gives to files.
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_REMEDY = (
    "AppArmor restricts user namespaces, as on Ubuntu 24.04. Load its profile for bubblewrap: "
    "sudo apt install apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


class Sandbox:
    def __init__(self, paths: PathPolicy, setting: SandboxSetting) -> None:
        self._paths = paths
        self._setting = setting
        self._surveyor = Surveyor(paths)
        self._scratch: Scratch | None = None
        self._cleaned_up = time.time_ns()

    @property
    def state(self) -> SandboxSetting:
        return self._setting if self._backend else "off"

    @property
    def problem(self) -> str:
        """Why there is no sandbox although one is wanted, and the remedy."""
        return self._probed if isinstance(self._probed, str) else ""

    @property
    def has_private_network(self) -> bool:
        return isinstance(self._backend, Bubblewrap) and self._setting != "network"

    @property
    def relocation(self) -> Relocation | None:
        """How to reach a copy of the project, if it cannot be mounted in the project's place."""
        return self._mirror.relocation

    def wrap(
        self,
        argv: Sequence[str],
        read_only: bool = False,
        masked: bool = True,
        copy: ProjectCopy | None = None,
        job_ports: Collection[int] = (),
        offline: bool = False,
    ) -> list[str]:
        """The command line that runs `argv` confined. It looks through the project for secrets, which takes a while."""
        if self._backend is None:
            return list(argv)
        layout = replace(self._surveyor.layout(masked), copy=copy)
        if isinstance(self._backend, Seatbelt):
            listening = {entry.port for entry in HostNetwork().listening()}
            layout = replace(layout, closed_ports=listening - set(job_ports))
        return [*self._backend.command(layout, self._setting == "network" and not offline, read_only), *argv]

    def copy_project(self, changes: Sequence[FileChange]) -> ProjectCopy:
        """The project with these changes made, good until the next call. The caller releases it."""
        root = self._paths.root
        for change in changes:
            if not change.path.is_relative_to(root):
                raise UnusableCopy(f"{change.path} is outside the project")
        try:
            if self._can_overlay:
                return make_overlay(root, self._scratch_folder(), changes)
            hidden = self._surveyor.layout(masked=True).secrets if self._backend else []
            return self._mirror.update(changes, hidden)
        except OSError as error:
            raise UnusableCopy(f"it could not be made ({error})") from error

    def environment(self, outside: bool = False) -> dict[str, str]:
        if outside or self._backend is None:
            return command_environment(sandboxed=False) | self._git_variables()
        variables = command_environment(sandboxed=True) | self._backend.variables()
        variables |= self._git_variables(Path(variables["TMPDIR"]))
        if self._setting == "network":
            return variables
        # No proxy can be reached, and a request for a job's server must not be sent to one.
        return {name: value for name, value in variables.items() if name.lower() not in _PROXIES}

    def secret_files(self) -> list[Path]:
        return self._surveyor.secret_files()

    def hidden_files(self) -> list[Path]:
        """The project's secret files."""
        return self._surveyor.hidden_files()

    def pinned_files(self) -> list[Path]:
        """What a command can neither move nor remove."""
        layout = self._surveyor.layout(masked=True)
        return [*layout.protected, *layout.secrets]

    def first_hidden(self, paths: Sequence[Path]) -> str:
        """The first of these real paths that a command does not find, or nothing."""
        if not paths:
            return ""
        script = 'for path; do [ -r "$path" ] || { printf %s "$path"; break; }; done'
        argv = self.wrap(["/bin/sh", "-c", script, "sh", *map(str, paths)], read_only=True, masked=False)
        return os.fsdecode(subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, cwd="/").stdout)

    def clean_up_stand_ins(self) -> dict[Path, Finding]:
        """Deal with what commands and jobs have made from hidden files since the last call."""
        if not isinstance(self._backend, Bubblewrap):
            return {}
        since, self._cleaned_up = self._cleaned_up, time.time_ns()
        return clean_up(self._surveyor.copy_targets(), since - _CLOCK_LAG_NS)

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()
            self._scratch = None

    def _git_variables(self, temporary_inside: Path | None = None) -> dict[str, str]:
        if not (denied := self._paths.denied.unreadable_places()):
            return {}
        temporary = self._scratch_folder() / "tmp"
        return hide_from_diffs(denied, temporary, temporary_inside or temporary)

    def _scratch_folder(self) -> Path:
        self._scratch = self._scratch or Scratch(temporary_folder())
        return self._scratch.path

    @property
    def _backend(self) -> Backend | None:
        return None if isinstance(self._probed, str) else self._probed

    @cached_property
    def _probed(self) -> Backend | str:
        """The first backend that really runs a program, or what is wrong."""
        if self._setting == "off":
            return ""
        name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
        program = shutil.which(name)
        if program is None:
            return f"{name} is not installed. On Linux, install the bubblewrap package."
        scratch = self._scratch_folder()
        backends: list[Backend]
        if name == "bwrap":
            backends = [Bubblewrap(program, scratch, overlays) for overlays in (True, False)]
        else:
            backends = [Seatbelt.for_this_machine(program, scratch)]
        for backend in backends:
            if not (failure := self._try(backend)):
                return backend
        is_restricted = _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1"
        usual = "On Linux it needs unprivileged user namespaces, which a container may forbid."
        return f"{name} does not work here ({failure}). {_APPARMOR_REMEDY if is_restricted else usual}"

    def _try(self, backend: Backend) -> str:
        layout = surroundings(self._paths)
        layout.caches.append(backend.scratch)  # Overlays must be tried even before the user has any cache.
        return self._failure(backend, layout, ":")

    @cached_property
    def _can_overlay(self) -> bool:
        """Return whether an overlay works on this project.

        Not every project can lie under an overlay: one that holds a mount cannot, for example.
        """
        backend, root = self._backend, self._paths.root
        if not isinstance(backend, Bubblewrap) or not backend.overlays or backend.scratch.is_relative_to(root):
            return False
        if (root.stat().st_uid, root.stat().st_gid) != (os.geteuid(), os.getegid()):
            return False  # The sandbox knows no other owner, so an overlay could not take writes to these files.
        try:
            copy = make_overlay(root, backend.scratch, [FileChange.whole(root / ".deleted", b"", None)])
        except OSError:
            return False
        failure = self._failure(backend, replace(surroundings(self._paths), copy=copy), "touch .")
        copy.release()
        return not failure

    @cached_property
    def _mirror(self) -> Mirror:
        mounted = isinstance(self._backend, Bubblewrap)
        return Mirror(self._paths.root, self._scratch_folder(), mounted, confined=self._backend is not None)

    def _failure(self, backend: Backend, layout: Layout, script: str) -> str:
        """Why a script does not run with this layout, or nothing."""
        argv = [*backend.command(layout, self._setting == "network", False), "/bin/sh", "-c", script]
        try:
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, cwd=self._paths.root)
        except (OSError, subprocess.TimeoutExpired) as error:
            return type(error).__name__
        if done.returncode == 0:
            return ""
        return done.stderr.decode(errors="replace").strip() or "it failed"
