"""Allow rules, and leaving the sandbox."""

import shlex

import pytest

LEAVING = ["pip install rich", "python -m pip install rich", "npm ci", "uv add rich", "git commit -m x", "docker ps"]


@pytest.mark.parametrize(
    "command",
    ["pytest", "cd tests && pytest -q 2>&1 | tail -20", "timeout 60 pytest -x", "A=1 pytest", "sh -c 'pytest; ls'"],
)
def test_a_rule_holds_among_read_only_parts_and_wrappers(judge, command):
    verdict = judge(command, allow=["pytest"])
    assert (verdict.decision, verdict.outside) == ("allow", False)


@pytest.mark.parametrize(
    "command", ["pytest-watch", "./pytest", "pytest; make", "pytest $(make)", "pytest > a.py", "PATH=. pytest"]
)
def test_a_rule_covers_nothing_else(judge, command):
    assert judge(command, allow=["pytest"]).decision == "ask"


@pytest.mark.parametrize("rule", ["", " ", "'", "npm run", "mcp:npm"])
def test_an_empty_broken_or_other_rule_covers_nothing(judge, rule):
    assert judge("npm test", allow=[rule]).decision == "ask"


def test_no_rule_lifts_plan_mode(judge):
    assert judge("make", "plan", allow=["make"]).decision == "deny"


@pytest.mark.parametrize(
    "command, offered",
    [
        ("cd tests && pytest -q test_b.py | tail", ["pytest"]),
        ("python -m pytest -x", ["python -m pytest"]),
        ("python a.py --fast", ["python a.py"]),
        ("uv run pytest -q", ["uv run pytest"]),
        ("npm run build -- --watch", ["npm run build"]),
        ("npx tsc --noEmit", ["npx tsc"]),
        ("ruff check . && cargo test --all", ["ruff check", "cargo test"]),
        ("git commit -m 'a b'", ["git commit"]),
        ("'./my script' now", ["'./my script'"]),
        ("cat ../shop-old/k.txt", ["cat ../shop-old/k.txt"]),
    ],
)
def test_the_rule_offered_is_narrow_and_ends_the_question(judge, command, offered):
    verdict = judge(command)
    assert list(verdict.rules) == offered == shlex.split(verdict.remedy)[1::2]
    assert judge(command, allow=offered).decision == "allow"


@pytest.mark.parametrize("command", ["python -c 'print(1)'", "node", "make > log", "cat $file"])
def test_no_rule_is_offered_that_would_allow_anything_or_would_not_help(judge, command):
    assert (judge(command).decision, judge(command).rules) == ("ask", ())


def test_the_question_names_only_the_part_that_is_not_approved(judge):
    verdict = judge("ls && pytest && make lint", allow=["pytest"])
    assert (verdict.reason, verdict.rules) == ("`make lint` needs approval.", ("make lint",))


@pytest.mark.parametrize("command", LEAVING)
def test_what_needs_the_outside_says_so_even_in_auto_mode_and_its_rule_covers_it(judge, command):
    asked = judge(command, "auto")
    assert asked.decision == "ask" and asked.outside and "outside the sandbox" in asked.reason
    allowed = judge(command, allow=asked.rules)
    assert allowed.decision == "allow" and allowed.outside


@pytest.mark.parametrize(
    "command",
    ["pytest && git commit -m x", "git commit -m $(pytest)", "python -m pip install x", "GIT_DIR=x git commit -m x"],
)
def test_a_rule_for_the_inside_takes_nothing_outside(judge, command):
    verdict = judge(command, "auto", allow=["pytest", "python", "git commit"])
    assert (verdict.decision, verdict.outside) == ("ask", True)


def test_a_background_job_leaves_only_by_a_rule_that_says_so(judge):
    for verdict in judge("npm run dev", "auto", background=True), judge("npm start", allow=["npm"], background=True):
        assert (verdict.decision, verdict.outside) == ("allow", False)
    asked = judge("python a.py", "auto", background=True, outside=True)
    assert (asked.decision, asked.rules) == ("ask", ("background:python a.py",))
    assert judge("python a.py", allow=asked.rules, background=True).outside
    assert judge("python a.py", allow=asked.rules).decision == "ask"


def test_what_needs_only_the_network_stays_in_a_sandbox_that_has_it(judge):
    assert judge("curl example.com", "auto").outside
    verdict = judge("curl example.com", "auto", sandbox="network")
    assert (verdict.decision, verdict.outside) == ("allow", False)


def test_a_request_to_the_loopback_stays_inside_and_asks_only_if_it_sends_or_saves(judge):
    assert judge("curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:8000/a").read_only
    for command in ("curl -X POST localhost:8000 -d a=1", "curl -o page.html localhost:8000"):
        asked = judge(command)
        assert (asked.decision, asked.outside) == ("ask", False) and not judge(command, allow=asked.rules).outside
    assert judge("curl localhost:8000 example.com").outside
    assert judge("curl localhost:8000", allow=["curl"], outside=True).decision == "allow"
    assert judge("curl localhost:8000", outside=True).decision == "ask"


@pytest.mark.parametrize(
    "command, other",
    [
        ("psql -c 'select 1'", "psql -c 'select 1' -c 'drop table users'"),
        ("echo 'select 1' | mysql shop", "echo 'drop table users' | mysql shop"),
        ("ssh host uptime", "ssh host uptime '; reboot'"),
        ("sqlite3 a.db .tables", "sqlite3 a.db 'delete from users'"),
        ("docker compose exec db ls", "docker compose exec db dropdb shop"),
        ("curl example.com/a", "curl -X DELETE example.com/a"),
        ("gh api repos/a/b", "gh api -X DELETE repos/a/b"),
        ("cypher -e 'match (n) return n'", "cypher -e 'match (n) delete n'"),
    ],
)
def test_always_on_a_program_that_takes_any_statement_covers_that_command_alone(judge, command, other):
    rules = judge(command).rules
    assert rules == (f"exact:{command}",) and judge(command, allow=rules).decision == "allow"
    assert judge(other, allow=rules).decision == "ask"


@pytest.mark.parametrize(
    "command",
    [
        'for p in / /a.js; do curl -sS -o /dev/null -w "$p %{http_code}" http://localhost:5173$p; done',
        'base=http://127.0.0.1:8000; curl "$base/a" ${base}/b',
        "curl http://localhost:${PORT:-3000}/{a,b}",
        'wget -qO- "http://127.0.0.1:$port/$page"',
        "curl --max-redirs 3 -L localhost:8000",
    ],
)
def test_a_request_that_may_be_for_a_job_stays_in_the_sandbox(judge, command):
    verdict = judge(command, "auto")
    assert (verdict.decision, verdict.outside) == ("allow", False)


def test_a_host_that_a_variable_could_change_is_not_read_only(judge):
    assert judge("curl http://localhost:$PORT/", sandbox="network").decision == "ask"
    assert judge('curl "https://example.com/$page"', "auto").outside


def test_the_part_that_needs_the_outside_is_named(judge):
    assert "as `git add .` writes to git" in judge("pytest && git add .", "auto").reason
    assert "Run alone" not in judge("git add . && GIT_EDITOR=true git rebase --continue", "auto").reason
    assert "as it writes to git" in judge("git add .", "auto").reason


def test_a_wide_rule_that_is_already_stored_still_holds(judge):
    assert judge("psql -c 'select 2'", allow=["psql"]).decision == "allow"


def test_the_projects_programs_stand_in_for_pip_outside_but_never_for_git(judge):
    assert judge("pip install rich").project_programs and not judge("git commit -m x").project_programs
    assert judge("pytest -q && git commit -m x").project_programs
    for chore in ("rm a.txt", "mkdir docs", "export TAG=1", "sed -i s/a/b/ a.txt"):
        assert not judge(f"{chore} && git commit -m x").project_programs
    assert not judge("ls", sandbox="off").project_programs


def test_a_second_run_outside_always_asks_and_names_a_secret_it_would_reach(judge):
    verdict = judge("cp .env /srv/x", "auto", allow=["cp"], outside=True)
    assert (verdict.decision, verdict.outside, verdict.rules) == ("ask", True, ())
    assert "outside the sandbox" in verdict.reason and "secrets" in verdict.reason
