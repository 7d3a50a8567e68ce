"""What a command prints holds no known secret, with a sandbox or without."""

import subprocess

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.guard.masks import mask_of

SECRET = "dummy-5512"


def git(shell, *commands):
    for command in commands:
        subprocess.run(f"git -c user.name=A -c user.email=a@b.c {command}", shell=True, cwd=shell.root, check=True)


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "grep -r TOKEN .",
        "find . -type f | xargs cat",
        "sh leak.sh",
        "set -a; . ./.env; env",
        "cat api/secrets.yaml >&2; exit 1",
        "cat .env; sleep 600 &",
    ],
)
async def test_a_secret_file_is_not_shown(shell, command):
    shell.put(".env", f"TOKEN={SECRET}\n")
    shell.put("api/secrets.yaml", f"db:\n  password: '{SECRET}-b'\n")
    shell.put("leak.sh", "cat .env\n")
    assert SECRET not in (await shell(command, timeout=0.5 if "sleep" in command else 30)).text


async def test_an_example_file_is_shown(shell):
    shell.put(".env.example", "TOKEN=fill-me-in\n")
    assert "TOKEN=fill-me-in" in (await shell("cat .env.example")).text


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "DATABASE_URL"])
async def test_a_secret_variable_is_not_passed_on(shell, monkeypatch, name):
    monkeypatch.setenv(name, f"postgres://shop:{SECRET}@db/shop" if "URL" in name else SECRET)
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "plum")
    result = await shell(f'echo "[${name}] $TOKENIZERS_PARALLELISM"')
    assert result.text == f"[] plum\n[exit code 0]\nSecret variables are not passed to commands: {name}."


async def test_harmless_variables_and_the_names_in_a_secret_file_are_left_alone(shell, monkeypatch):
    for name, value in {"MAX_TOKENS": "512", "AUTH_ENABLED": "true", "SORT_KEY": "created_at"}.items():
        monkeypatch.setenv(name, value)
    shell.put(".env", "SESSION_COOKIE_NAME=session_id\nAUTH_USER_MODEL=accounts.User\nJWT_HEADER=Authorization\n")
    words = "session_id accounts.User Authorization"
    result = await shell(f"echo $MAX_TOKENS $AUTH_ENABLED $SORT_KEY {words}")
    assert result.text == f"512 true created_at {words}\n[exit code 0]"


async def test_a_command_never_writes_a_mask(shell):
    with pytest.raises(ToolError, match="hidden value"):
        await shell("echo 'KEY = \"[secret]\"' > conf.py")
    assert not (shell.root / "conf.py").exists()


async def test_a_copy_of_the_template_is_no_secret_until_it_is_filled_in(shell):
    shell.put(".env.example", "TOKEN=fill-me-in-1\n")
    await shell("cp .env.example .env")
    assert "TOKEN=fill-me-in-1" in (await shell("cat .env")).text
    shell.put(".env", f"TOKEN={SECRET}\n")
    assert SECRET not in (await shell("cat .env")).text


async def test_a_secret_that_was_copied_elsewhere_is_blanked_even_where_the_output_is_cut(shell, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    shell.put("debug.log", SECRET * 5000)
    text = (await shell("cat debug.log")).text
    assert mask_of(SECRET) in text and "dummy" not in text and "-5512" not in text.replace(mask_of(SECRET), "")


@pytest.mark.parametrize("command", ["git log -p", "git show HEAD~1", "git diff", "git grep TOKEN HEAD~1"])
async def test_git_does_not_show_a_committed_secret_past_or_present(shell, command):
    shell.put(".env", f"TOKEN={SECRET}-old\n")
    shell.put("a.txt", "TOKEN is one\n")
    git(shell, "init -q", "add .", "commit -qm first")
    shell.put(".env", f"TOKEN={SECRET}-new\n")
    git(shell, "commit -qam second")
    shell.put(".env", f"TOKEN={SECRET}-newest\n")
    shell.put("a.txt", "TOKEN is one or two\n")
    text = (await shell(command)).text
    assert SECRET not in text and "TOKEN is one" in text


@pytest.mark.parametrize("command", ["git log -p | tail -n 3", "git show HEAD~1:.env | cut -d= -f2"])
async def test_a_secret_that_is_only_in_gits_history_is_masked_however_it_is_filtered(shell, command):
    shell.put(".env", f"TOKEN={SECRET}\n")
    git(shell, "init -q", "add .", "commit -qm first", "rm -q .env", "commit -qm second")
    text = (await shell(command)).text
    assert SECRET not in text and mask_of(SECRET) in text


@pytest.mark.parametrize("command", ["tail -n 1 deploy.yaml", "tail -n 1 *.yaml", "grep -rn value ."])
async def test_a_value_is_known_from_the_whole_of_the_file_that_it_comes_from(shell, command):
    shell.put("deploy.yaml", "- name: DB_PASSWORD\n  value: Sommer2024!\n")
    assert mask_of("Sommer2024!") in (await shell(command)).text


async def test_logins_in_gits_settings_are_blanked(shell):
    git(shell, "init -q", f"remote add origin https://me:{SECRET}@example.com/shop.git")
    git(shell, f"config http.extraheader 'AUTHORIZATION: basic other-{SECRET[::-1]}'")
    text = (await shell("git remote -v; grep -r basic .git")).text
    assert f"https://me:{mask_of(SECRET)}@example.com/shop.git" in text and "basic [secret-" in text
