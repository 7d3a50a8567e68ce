import os

import pytest

from coding_agent.extensions.loading import load_extensions

SKILL = "---\nname: notes\ndescription: Writes release notes.\n---\n\nList the changes.\n"


def save(root, name, content):
    file = root / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


@pytest.mark.parametrize(
    "content",
    [
        SKILL,
        "\ufeff" + SKILL.replace("\n", "\r\n"),
        "\n" + SKILL.replace("---\n", "---  \n"),
        SKILL.replace("name: notes\n", ""),
        SKILL.replace(": ", ":\xa0"),
        SKILL.replace("Writes release", ">\n  Writes\n  release"),
        SKILL.replace("Writes release notes.", "Writes\n  release notes. # Why: it is asked for.\ntools: [\n  a,\n]"),
        SKILL.replace("Writes release notes.", '"Writes release notes."\nmetadata:\n  version: 1.0'),
    ],
)
def test_a_skill_is_read_however_it_was_saved(tmp_path, content):
    save(tmp_path, ".claude/skills/notes/SKILL.md", content)
    (skill,) = load_extensions(tmp_path).skills
    assert (skill.name, skill.description, skill.body) == ("notes", "Writes release notes.", "List the changes.")


def test_values_that_yaml_would_refuse_or_convert_stay_as_written(tmp_path):
    save(tmp_path, ".agents/commands/a.md", "---\ndescription: Use when: it fails\nargument-hint: [a] [b]\n---\nGo.")
    save(tmp_path, ".agents/commands/b.md", "---\ndescription: no\nargument-hint: [file]\n---\nGo.")
    found = [(command.description, command.hint) for command in load_extensions(tmp_path).commands.values()]
    assert found == [("Use when: it fails", "[a] [b]"), ("no", "[file]")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("No front matter.", "no description"),
        ("---\nname: bad\n", "no closing ---"),
        ("---\n- a list\n---\nText", "not YAML"),
        (SKILL.replace("notes\n", "../up\n"), "cannot be typed"),
        (SKILL.encode("utf-16"), "not UTF-8"),
        pytest.param(SKILL + "x" * 200_000, "larger than", id="large"),
    ],
)
def test_a_broken_skill_is_named_and_skipped(tmp_path, content, cause):
    broken = save(tmp_path, ".agents/skills/bad/SKILL.md", content)
    save(tmp_path, ".agents/skills/notes/SKILL.md", SKILL)
    found = load_extensions(tmp_path)
    (problem,) = found.problems
    assert str(broken) in problem and cause in problem and list(found.commands) == ["notes"]


def test_the_projects_win_and_the_users_are_added(tmp_path, home):
    save(home, ".agents/skills/notes/SKILL.md", SKILL.replace("List", "Sing"))
    save(home, ".claude/commands/git/sync.md", "# Sync up\nPull $ARGUMENTS, then push $ARGUMENTS.")
    save(tmp_path, ".claude/skills/notes/SKILL.md", SKILL)
    save(tmp_path, ".claude/commands/tidy.md", "Tidy up.")
    found = load_extensions(tmp_path)
    assert [skill.body for skill in found.skills] == ["List the changes."]
    assert found.commands["git:sync"].expand(r"a\1") == "# Sync up\nPull a\\1, then push a\\1."
    assert found.commands["git:sync"].description == "Sync up"
    assert found.commands["tidy"].expand("the docs") == "Tidy up.\n\nthe docs"


def test_a_package_gets_the_skills_up_to_its_repositorys_root_and_the_nearest_wins(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    for folder, name in ((".", "above"), ("repo", "root"), ("repo", "notes"), ("repo/packages/web", "notes")):
        save(tmp_path / folder, f".agents/skills/{name}/SKILL.md", f"---\ndescription: In {folder}\n---\nGo.")
    found = load_extensions(tmp_path / "repo/packages/web")
    assert [(skill.name, skill.description) for skill in found.skills] == [
        ("notes", "In repo/packages/web"),
        ("root", "In repo"),
    ]


def test_a_skill_can_be_for_the_user_or_the_model_alone(tmp_path):
    for name, field in (("typed", "disable-model-invocation: true"), ("loaded", "user-invocable: false")):
        save(tmp_path, f".agents/skills/{name}/SKILL.md", SKILL.replace("name: notes", field))
    found = load_extensions(tmp_path)
    assert [skill.name for skill in found.skills] == ["loaded"] and list(found.commands) == ["typed"]


def test_only_the_users_links_may_lead_anywhere_and_no_pipe_is_read(tmp_path, home):
    private = save(home, "private.md", "Private.")
    for root, name, target in ((tmp_path, "out", private), (tmp_path, "env", save(tmp_path, ".env", "A=dummy"))):
        (root / ".agents/commands").mkdir(parents=True, exist_ok=True)
        (root / f".agents/commands/{name}.md").symlink_to(target)
    os.mkfifo(tmp_path / ".agents/commands/pipe.md")
    (home / ".agents/commands").mkdir(parents=True)
    (home / ".agents/commands/mine.md").symlink_to(private)
    found = load_extensions(tmp_path)
    assert list(found.commands) == ["mine"] and len(found.problems) == 3
