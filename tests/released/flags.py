"""What a command line means, found without running the command."""

import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import asdict
from io import StringIO
from unittest.mock import patch

from coding_agent import cli
from coding_agent.settings.loading import load_settings


class Loaded(BaseException):
    """Ends the run once its settings are known, before any server is contacted."""


class Screen(StringIO):
    def isatty(self):
        return True


def settings_from(line, folder):
    """Return the settings that the command line leads to in `folder`, or the message that refuses it."""
    project = folder.resolve() / "project"
    project.mkdir()
    screen = Screen()

    def load(*arguments, **options):
        raise Loaded(load_settings(*arguments, **options))

    with chdir(project), patch.object(cli, "load_settings", load), patch.object(sys, "stdin", Screen()):
        try:
            with redirect_stdout(screen), redirect_stderr(screen):
                cli.main(line.split())
        except Loaded as loaded:
            text = json.dumps(asdict(loaded.args[0]), default=str)
            return json.loads(text.replace(str(project.parent), "FOLDER"))
    return screen.getvalue()
