"""The text of the macOS profile. On a Mac, the other tests in this folder run it."""

from dataclasses import replace
from pathlib import Path

import pytest

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.running.networks import HostNetwork
from coding_agent.workspace.sandbox.layout import Surveyor
from coding_agent.workspace.sandbox.seatbelt import Seatbelt
from coding_agent.workspace.sandbox.symptoms import obstacle
from coding_agent.workspace.sandbox.trial import ProjectCopy

NETSTAT = """Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  *.5000                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.61000        127.0.0.1.5432         ESTABLISHED
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop/api").mkdir(parents=True)
    (tmp_path / "shop/api/.env").touch()
    return tmp_path / "shop"


def rules(root, read_only=False, **changes):
    layout = replace(Surveyor(PathPolicy(root)).layout(masked=True), **changes)
    seatbelt = Seatbelt("sandbox-exec", Path("/scratch"), (Path("/private/tmp"),))
    return seatbelt.command(layout, network=False, read_only=read_only)[-1].splitlines()


def may_write(rules, folder):
    last = [rule for rule in rules if "file-write*" in rule and f'(subpath "{folder}")' in rule][-1]
    return last.startswith("(allow")


def test_it_denies_by_default_and_a_secret_file_seems_missing(root):
    profile = rules(root)
    assert profile[0] == "(version 1) (deny default)" and "".join(profile).count("(") == "".join(profile).count(")")
    assert profile[-1].startswith("(deny file-read* file-read-data file-test-existence (with errno ENOENT)")
    assert f'(subpath "{root}/api/.env")' in profile[-1] and f'(literal "{root}/api")' in "".join(profile)


def test_paths_are_quoted(tmp_path):
    (tmp_path / 'my "shop"').mkdir()
    assert may_write(rules(tmp_path / 'my "shop"'), f'{tmp_path}/my \\"shop\\"')


def test_the_project_is_read_only_for_a_reader_and_for_a_trial(root):
    copy = ProjectCopy("relocated", root, Path("/scratch/copy"))
    for profile in (rules(root, read_only=True), rules(root, copy=copy)):
        assert not may_write(profile, root) and may_write(profile, "/private/tmp") and may_write(profile, "/scratch")


def test_sockets_work_in_our_own_folders_and_the_users_ports_are_closed(root):
    profile = rules(root, closed_ports={5432})
    sockets = "".join(rule for rule in profile if "unix-socket" in rule)
    assert '"/scratch"' in sockets and f'"{root}"' in sockets and '"/private/tmp"' not in sockets
    text = "\n".join(profile)
    assert text.index('(deny network-outbound (remote ip "localhost:5432"))') > text.index("localhost:*")


def test_private_caches_lead_to_the_users_downloads(tmp_path, home):
    distribution = ".gradle/wrapper/dists/gradle-8-bin/abc"
    for name in (".cache/node/corepack/pnpm", f"{distribution}/gradle-8/lib", f"{distribution}/gradle.zip.lck"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    variables = Seatbelt("sandbox-exec", tmp_path).variables()
    assert Path(variables["XDG_CACHE_HOME"], "node/corepack/pnpm").exists()
    assert [path.name for path in Path(variables["GRADLE_USER_HOME"]).glob("wrapper/dists/*/*/*")] == ["gradle-8"]
    assert variables["GRADLE_RO_DEP_CACHE"] == f"{home}/.gradle/caches"


def test_ports_are_read_from_netstat_and_a_jobs_from_lsof(monkeypatch):
    outputs = {"/usr/sbin/netstat": NETSTAT, "/usr/sbin/lsof": "p812\ng800\nf3\nn*:3000\nf4\nn[::1]:9229\n"}
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("coding_agent.workspace.running.networks.program_output", lambda name, *_: outputs[name])
    assert [entry.port for entry in HostNetwork().listening()] == [5000, 5432]
    assert [entry.port for entry in HostNetwork(session=800).listening()] == [3000, 9229]


@pytest.mark.parametrize(
    "output, cause",
    [
        ("Error: connect EPERM 127.0.0.1:5432", "port 5432"),
        ("touch: /Users/me/new: Operation not permitted", "allows writes only"),
        ("AssertionError: Operation not permitted for guests", ""),
    ],
)
async def test_a_forbidden_connection_is_told_from_a_forbidden_write(shell, monkeypatch, output, cause):
    monkeypatch.setattr("sys.platform", "darwin")
    found = obstacle(shell.sandbox, "make", output, shell.root, {5432}, read_only=False)
    assert cause in found and bool(found) == bool(cause)
