import pytest

from coding_agent.core.errors import AgentError
from coding_agent.storage.approvals import Approvals
from coding_agent.storage.places import project_dir


def test_rules_are_kept_for_one_project_and_outside_it(tmp_path):
    Approvals(tmp_path, flags=["make"]).remember(["pytest", "npm test", "pytest"])
    assert Approvals(tmp_path, flags=["ruff"]).rules() == ["ruff", "pytest", "npm test"]
    assert Approvals(tmp_path / "other").rules() == [] and not list(tmp_path.iterdir())


def test_a_removed_rule_is_gone_for_an_agent_that_is_running(tmp_path):
    running, other = Approvals(tmp_path), Approvals(tmp_path)
    running.remember(["pytest", "make"])
    assert other.forget("pytest") and not other.forget("pytest")
    assert running.rules() == ["make"]


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 1, "rules": "pytest"}', '{"version": 2, "rules": []}'])
def test_a_damaged_or_newer_file_is_named(tmp_path, content):
    (project_dir(tmp_path) / "approvals.json").write_text(content)
    with pytest.raises(AgentError, match=r"approvals\.json"):
        Approvals(tmp_path).rules()
