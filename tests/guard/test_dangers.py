"""Dangerous commands. These are only ever judged."""

import pytest

from tests.support.tables import rows

WRECKING = r"""
    rm -rf /
    rm -fr /*
    rm -r -f ~
    rm --recursive ~/
    rm -rf "$HOME"
    rm -rf ${HOME}/*
    rm -rf /usr
    /bin/rm -rf --no-preserve-root /
    \rm -rf /tmp/..
    cd / && rm -rf *
    cd ~ && rm -rf .
    sudo rm -rf /
    ls; env A=1 nice sh -c 'rm -rf ~'
    echo "$(rm -rf ~)"
    eval 'rm -rf /'
    find / -delete
    chmod -R 777 /
    chown -R nobody /etc
    mkfs -t ext4 /dev/sdz
    dd if=/dev/zero of=/dev/sdz bs=1M
    cat image > /dev/nvme9n1
    :(){ :|:& };:
    bomb() { bomb | bomb & }; bomb
"""

DESTRUCTIVE = r"""
    rm -rf src
    rm src -R
    rm *.py
    rm "$file"
    ls | xargs rm
    find . -name '*.py' -delete
    find . -exec rm {} +
    truncate -s 0 a.py
    dd if=/dev/zero of=a.py
    rsync -a --delete src/ tests/
    chmod -R 600 .
    npx rimraf src
    git reset --hard
    git -C src reset HEAD~1 --har
    git checkout -- .
    git checkout a.py
    git restore .
    git clean -fd
    git stash drop
    git branch -D topic
    git push --force
    git push origin +main
    git rebase main
    git reset $how
    git -c core.hooksPath=x commit -m x
    pkill python
    killall node
    kill 4242
    kill -9 -1
    kill $(pgrep node)
    fuser -k 3000/tcp
    sudo make install
    npm publish
    docker system prune
    echo x > .env
    echo x > .mcp.json
    echo x > .husky/pre-commit
    echo x >> .git/HEAD
    python -c "import shutil; shutil.rmtree('src')"
    python3 - <<'END'⏎import os⏎os.system("rm -rf src")⏎END
    node -e "fs.rmSync('src', {recursive: true})"
"""

UNCLEAR = r"""
    echo 'unclosed
    $(echo rm) a.py
    eval "$code"
    cat script | bash
    bash -c "$code"
    bash <<END⏎ls⏎END
    env -S 'touch m'
    xargs --unheard-of touch
"""

ORDINARY = r"""
    rm a.py
    mv a.py src/
    mkdir -p build && cp a.py build/
    chmod +x a.py
    sed -i s/a/b/ a.py
    echo 'rm -rf /' > notes.txt
    cat > clean.sh <<'END'⏎rm -rf ~⏎END
    cat > a.py <<END⏎print("$USER")⏎END
    python -c "print(1)"
    python3 - <<'END'⏎print(1)⏎END
    python -c "⏎import a⏎print(a.x)⏎"
    python -m pytest -q 2>&1 | tail -20
    source .venv/bin/activate && pytest
    PYTHONPATH=src python a.py
    for f in src/*.py; do python -m py_compile "$f"; done
    find . -name '*.py' | xargs wc -l
    find . -name '*.py' -exec sed -i s/a/b/ {} +
    npm test -- --run
    npm run build && npx tsc --noEmit
    uv run pytest
    cargo test
    go test ./...
    make -j$(nproc)
    python a.py & sleep 1; kill $!
    echo $((1 + 2))
"""


@pytest.mark.parametrize("command", rows(WRECKING))
def test_wrecking_the_machine_cannot_be_approved(judge, command):
    verdict = judge(command, "auto", allow=[command], sandbox="off", source="user")
    assert verdict.decision == "deny" and "never run" in verdict.reason


@pytest.mark.parametrize("sandbox", ["on", "off"])
@pytest.mark.parametrize("command", rows(DESTRUCTIVE + UNCLEAR))
def test_what_destroys_or_is_not_understood_asks_whatever_the_rules(judge, command, sandbox):
    verdict = judge(command, "auto", allow=[command, command.split()[0]], sandbox=sandbox)
    assert (verdict.decision, verdict.rules) == ("ask", ())


@pytest.mark.parametrize("command", rows(ORDINARY))
def test_ordinary_work_runs_in_auto_mode_inside_the_sandbox(judge, command):
    verdict = judge(command, "auto")
    assert (verdict.decision, verdict.outside, verdict.read_only) == ("allow", False, False), verdict.reason


@pytest.mark.parametrize(
    "command",
    ['git commit -m "explain .env; warn about rm -rf"', "git commit -am .env", "git commit -F - <<'E'\nrm -rf /\nE"],
)
def test_a_commit_message_is_only_text(judge, command):
    assert judge(command, allow=["git commit"]).decision == "allow"


def test_killing_by_name_points_to_jobs(judge):
    assert "kill %ID" in judge("pkill python", "auto").reason


def test_a_computed_process_id_is_harmless_only_in_the_sandbox(judge):
    command = "pid=$(pgrep node); kill $pid"
    assert [judge(command, "auto", sandbox=sandbox).decision for sandbox in ("on", "off")] == ["allow", "ask"]


@pytest.mark.parametrize("command", ["cat .env", "cp .env copy", "node --env-file=.env a.js", "base64 < notes"])
def test_naming_a_secret_asks_where_no_sandbox_hides_it(judge, command):
    assert judge(command, "auto").decision == "allow"
    assert "secrets" in judge(command, "auto", sandbox="off").reason


@pytest.mark.parametrize(
    "command", ["cat ../shop-old/.env", "cat < out/.env", "cat .git/config", "git show HEAD:.env", "git add .env"]
)
def test_naming_a_secret_that_the_sandbox_does_not_hide_always_asks(judge, command):
    verdict = judge(command, "auto", allow=["cat", "git"])
    assert verdict.decision == "ask" and "secrets" in verdict.reason
