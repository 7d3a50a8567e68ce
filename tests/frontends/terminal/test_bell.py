from types import SimpleNamespace

import pytest

from coding_agent.frontends.terminal.display import bell


@pytest.mark.parametrize(
    ("turn", "idle", "terminal", "written"),
    [
        (60, 60, "Apple_Terminal", ["\a"]),
        (60, 60, "WezTerm", ["\x1b]9;coding-agent finished\x1b\\", "\a"]),
        (60, 1, "WezTerm", []),
        (2, 60, "WezTerm", []),
    ],
)
def test_only_a_long_turn_calls_back_a_user_who_is_away(monkeypatch, turn, idle, terminal, written):
    monkeypatch.setenv("TERM_PROGRAM", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(bell, "time", SimpleNamespace(monotonic=iter([0, idle]).__next__))
    output = []
    bell.Bell(SimpleNamespace(write_raw=output.append, bell=lambda: output.append("\a"))).turn_ended(turn)
    assert output == written
