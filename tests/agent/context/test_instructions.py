import os

from coding_agent.agent.context.instructions import project_instructions
from coding_agent.core.budget import Budget
from coding_agent.guard.paths import PathPolicy


def instructions(root):
    return project_instructions(PathPolicy(root.resolve()), Budget(4096), [].append)


def test_agents_md_comes_before_claude_md(tmp_path):
    assert instructions(tmp_path) == ""
    (tmp_path / "CLAUDE.md").write_bytes(b"Use tabs \xff.")
    assert "Use tabs" in instructions(tmp_path)
    (tmp_path / "AGENTS.md").write_text("Use spaces.")
    assert "Use spaces" in instructions(tmp_path)
    assert "tabs" not in instructions(tmp_path)


def test_a_long_file_is_cut_at_a_line_and_says_so(tmp_path):
    (tmp_path / "AGENTS.md").write_text("A rule of some length.\n" * 5000)
    text, budget = instructions(tmp_path), Budget(4096)
    assert budget.tokens(text) < budget.instructions + 30
    assert text.endswith("length.\n[Cut here. The rest is in AGENTS.md.]")


def test_the_cut_does_not_move_with_the_servers_counts(tmp_path):
    (tmp_path / "AGENTS.md").write_text("A rule of some length.\n" * 5000)
    assert project_instructions(PathPolicy(tmp_path.resolve()), Budget(4096, 2.0), [].append) == instructions(tmp_path)


def test_neither_a_link_to_a_secret_nor_a_pipe_is_read(tmp_path):
    (tmp_path / ".env").write_text("KEY=dummy")
    (tmp_path / "AGENTS.md").symlink_to(".env")
    os.mkfifo(tmp_path / "CLAUDE.md")
    assert instructions(tmp_path) == ""


def test_instructions_run_from_the_repositorys_root_down(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "repo/web").mkdir()
    for folder, rule in ((".", "Outside."), ("repo", "Everywhere. " * 999), ("repo/web", "Only here.")):
        (tmp_path / folder / "AGENTS.md").write_text(rule)
    text = instructions(tmp_path / "repo/web")
    assert "Outside" not in text and "From ../AGENTS.md:\nEverywhere." in text and text.endswith("Only here.")


def test_imports_are_followed_once_and_never_to_a_secret_or_out_of_the_project(tmp_path):
    root = tmp_path / "shop"
    (root / "docs").mkdir(parents=True)
    files = {"docs/a.md": "Rule A. @b.md", "docs/b.md": "Rule B. @a.md", ".env": "KEY=dummy", "../out.md": "Far."}
    files |= {"shown.md": "Quoted.", "AGENTS.md": "See @docs/a.md, @.env and @../out.md. Use @property, `x @shown.md`."}
    for name, text in files.items():
        (root / name).write_text(text)
    text = instructions(root)
    assert [text.count(word) for word in ("Rule A", "Rule B", "dummy", "Far.", "Quoted")] == [1, 1, 0, 0, 0]
    assert text.count("was not read") == 2
