import pytest

from coding_agent.core.actions import Edit, ExternalCall, Fetch, FileChange, Read
from coding_agent.guard.paths import PathPolicy, Refusal


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("git push", "git push origin main"),
        ("git push:*", "git push"),
        ("git\xa0push", "git push"),
        ("git push", "cd src && git -C .. --no-pager push"),
        ("git push", "echo $(env A=1 /usr/bin/git 'push')"),
        ("git push", "bash -c 'true; git push'"),
        ("git push", "git $STEP"),
        ("git push --force", "git push origin main --force"),
        ("rm -rf", "rm -f -r src"),
        ("pip install", "python -m pip install left-pad"),
        ("cat", "cat a.py"),
        ("timeout", "timeout 5 ls"),
        ("npm run deploy*", "npm run deploy:prod"),
        ("edit:a.*", "sed -i s/a/b/ a.py"),
        ("edit:a.*", "echo x >> a.txt"),
        ("edit:a.py", "cd src && echo x | tee ../a.py"),
        ("edit:src/**", "cp a.py src"),
        ("edit:src/", "touch src/new.py"),
        ("edit:src/b.py", "mv src lib"),
        ("edit:src/b.py", "rm -r s*"),
        ("edit:src/b.py", "git checkout ."),
        ("edit:*.{js,py}", "prettier --write a.py"),
        ("read:src", "head src/b.py"),
        ("read:b.py", "wc < src/b.py"),
        ("read:b.py", "git show HEAD:src/b.py"),
        ("read:b.py", "git grep -n word"),
        ("read:b.py", "python a.py --data=src/b.py"),
        ("read:.env", "cat notes"),
    ],
)
def test_a_deny_rule_beats_auto_mode_and_an_allow_rule(judge, rule, command):
    verdict = judge(command, "auto", allow=[command], deny=[rule])
    assert verdict.decision == "deny" and f"`{rule}`" in verdict.reason


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("git push", "git log --grep push"),
        ("git push", "echo git push"),
        ("rm -rf", "rm a.py"),
        ("cat", "catalog"),
        ("edit:a.py", "python a.py"),
        ("edit:/a.py", "cp a.py src"),
        ("edit:a.py", "sed -n 1p a.py"),
        ("edit:tests/**", "pytest tests/test_b.py"),
        ("edit:src/b.py", "touch src/c.py"),
        ("edit:/b.py", "touch src/b.py"),
        ("read:src", "grep src a.py"),
        ("read:src", "grep -r word ."),
    ],
)
def test_a_deny_rule_leaves_other_commands_alone(judge, rule, command):
    assert judge(command, "auto", deny=[rule]).decision == "allow"


def test_without_a_sandbox_a_search_may_not_descend_into_a_hidden_folder(judge):
    assert judge("grep -r word src", "auto", sandbox="off", deny=["read:b.py"]).decision == "deny"
    assert judge("grep -r word tests", "auto", sandbox="off", deny=["read:b.py"]).decision == "allow"


def test_the_users_own_check_is_bound_too(judge):
    assert judge("make deploy", source="user", deny=["make deploy"]).decision == "deny"


def test_path_rules_hold_for_reads_and_edits(judge, root):
    read, edit = Read((root / "src/b.py",)), Edit((FileChange.whole(root / "src/b.py", b"a", b"b"),))
    decisions = [
        judge(action, "auto", deny=[rule]).decision for rule in ("edit:src", "read:src") for action in (read, edit)
    ]
    assert decisions == ["allow", "deny", "deny", "deny"]


@pytest.mark.parametrize("glob", ["k.txt", "K.TXT", "../shop-old/**", "{root}/../shop-old", "out/k.txt"])
def test_a_glob_holds_in_an_added_folder_and_through_a_link(root, glob):
    paths = PathPolicy(root, deny=[f"read:{glob.format(root=root)}"])
    paths.open(root.parent / "shop-old")
    with pytest.raises(Refusal, match="deny rule"):
        paths.readable("out/k.txt")


def test_a_glob_may_start_in_the_home_folder(root, home):
    with pytest.raises(Refusal, match="deny rule"):
        PathPolicy(root, [home], ["edit:~/notes"]).writable(home / "notes/a.md")


def test_a_host_is_asked_about_in_every_mode_until_a_rule_names_it(judge):
    fetch = Fetch("https://docs.example.org:8443/a", "docs.example.org:8443")
    for mode in ("plan", "ask", "auto"):
        assert judge(fetch, mode).rules == ("web:docs.example.org:8443",)
    assert judge(fetch, allow=["web:docs.example.org", "web:example.org:8443"]).decision == "ask"
    assert judge(fetch, allow=["web:*.example.org:8443"]).decision == "allow"
    assert judge(fetch, allow=["web:*"], deny=["web:docs.example.org"]).decision == "deny"


@pytest.mark.parametrize(
    ("rule", "decision"), [("mcp:notes", "deny"), ("mcp:notes:a*", "deny"), ("mcp:notes:b", "allow")]
)
def test_a_servers_tools_can_be_denied(judge, rule, decision):
    assert judge(ExternalCall("notes", "add", {}), allow=["mcp:notes"], deny=[rule]).decision == decision
