"""Which commands run unasked in every mode."""

import shlex

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.tables import rows

READ_ONLY = r"""
    ls -la
    ls -R src tests
    pwd; whoami
    cat a.py src/*.py .env.example
    cat a.py | head -n 5 | tail -1
    cat < a.py
    wc -l src/b.py 2>/dev/null || echo none
    cd src && cat ../a.py
    (cd src; ls) && cat a.py
    grep -n 'rm -rf' a.py 2>&1 | head -3
    grep -e /etc/passwd a.py
    grep -rn "def .*(" src
    grep '\.env' a.py
    rg -n TODO src
    rg --files
    find . -name '*.py' -not -path './.git/*' | sort | uniq -c
    find src -type f \( -name '*.ts' -o -name '*.js' \)
    sed -n '10,20p' a.py
    sed 's/a/b/g' a.py
    awk -F, '{print $1}' a.py
    jq -r .name package.json
    diff -u a.py src/b.py
    tree -L 2
    echo "a; touch m" 'b $(touch m)' \$\(x\)
    echo $PATH "$(pwd)"
    printf '%s\n' one
    ls # && touch m
    cat <<'END'⏎$(touch m)⏎rm -rf /⏎END
    ls \⏎  -l
    [ -f a.py ] && echo yes
    if test -d src; then ls src; fi
    LC_ALL=C sort a.py
    timeout 5 cat a.py
    bash -c 'ls | wc -l'
    env
    which python && python3 --version
    command -v node
    git status --short
    git diff HEAD~1 -- src
    git --no-pager log --oneline -n 5
    git log --pretty=format:'%h %s' main..HEAD
    git show HEAD:a.py
    git -C src blame b.py
    git branch -a
    git stash list
"""

WRITES_OR_RUNS = r"""
    ls && touch m
    ls; touch m
    ls⏎touch m
    ls & touch m
    ls | tee m
    echo x > m
    echo x >> m
    echo x &> m
    echo x >| m
    ls >&m
    > m
    cat <> m
    cat <<END > m⏎x⏎END
    cat <<END⏎$(touch m)⏎END
    cat <<END⏎`touch m`⏎END
    cat <<END && touch m⏎x⏎END
    cat <<< $(touch m)
    echo ${x:-$(touch m)}
    echo "${x:-`touch m`}"
    echo $((a[$(touch m)]))
    [[ 'a[$(touch m)]' -eq 1 ]]
    [ a > m ]
    wait -n -p 'a[$(touch m)]'
    printf -v 'a[$(touch m)]' x
    find . -exec touch m \;
    find . -fprint m
    find . >/dev/null -delete
    sed -i s/a/b/ a.py
    sed -ni p a.py
    sed 'w m' a.py
    sed 's/a/b/e' a.py
    awk 'BEGIN {system("touch m")}'
    awk '{print > "m"}' a.py
    sort -o m a.py
    sort --out=m a.py
    uniq a.py m
    uniq - 2>&1 m
    tree -o m
    rg --pre ./run x
    date -s 12:00
    ./ls
    PATH=. ls
    LD_PRELOAD=./x.so ls
    export PATH=.; ls
    ls() { touch m; }; ls
    $program a.py
    l\⏎n a.py m
    git diff --output=m
    git -c core.pager=./x log
    git branch topic
    git stash
    git config user.name x
    sh script.sh
    echo ls | sh
"""

LOOKS_ELSEWHERE = r"""
    cat ../shop-old/k.txt
    cat out/k.txt
    cat o*/k.txt
    cat ~/k
    cat "$HOME/k"
    cat $file
    cat {a.py,../k}
    cat .*/k
    cat < ../k
    cat $(echo ../k)
    echo ../k | xargs cat
    ls ..
    ls /
    cd .. && ls
    cd; ls
    cd out && cat k.txt
    cd missing; cat ../k
    (cd src); cat ../k
    grep -f ../k a.py
    grep --file=../k a.py
    grep -r x ..
    find / -name k
    git -C .. log
    git diff --no-index a.py ../k
    cat .env
    cat .e""nv
    cat .en?
    cat notes
    cat < .env
    cd src && head ../.env
    grep TOKEN .env
    git show HEAD:.env
    cat .git/config
"""


@pytest.mark.parametrize("sandbox", ["on", "off"])
@pytest.mark.parametrize("command", rows(READ_ONLY))
def test_a_command_that_only_reads_the_project_runs_in_plan_mode(judge, command, sandbox):
    verdict = judge(command, "plan", sandbox=sandbox)
    assert (verdict.decision, verdict.read_only, verdict.outside) == ("allow", True, False), verdict.reason


@pytest.mark.parametrize("sandbox", ["on", "off"])
@pytest.mark.parametrize("command", rows(WRITES_OR_RUNS + LOOKS_ELSEWHERE))
def test_any_other_command_is_denied_in_plan_mode_and_asks_in_ask_mode(judge, command, sandbox):
    assert [judge(command, mode, sandbox=sandbox).decision for mode in ("plan", "ask")] == ["deny", "ask"]


@pytest.mark.parametrize("command", ["grep -r TOKEN .", "grep -rn TOKEN", "rg --hidden TOKEN", "grep -R x src"])
def test_a_search_that_may_pass_a_secret_is_read_only_only_in_the_sandbox(judge, command):
    assert judge(command).read_only and judge(command).masked
    assert judge(command, sandbox="off").decision == "ask"


def test_git_compares_the_real_files_unless_another_part_could_show_them(judge):
    assert not judge("git status && git diff | head").masked
    assert judge("git status && grep -r TOKEN .").masked
    assert judge("git status && make", "auto").masked


NESTINGS = r"""
    ls && {code}
    {code} | cat
    ( {code} )
    {{ {code}; }} 2>&1
    echo "$( {code} )"
    cat <( {code} )
    x=$( {code} ) ls
    if ls; then {code}; fi
    for x in a; do {code}; done
    case a in a) {code};; esac
    sh -c {quoted}
    env -i timeout 5 bash -ec {quoted}
    ls | xargs -n1 sh -c {quoted}
    find . -exec sh -c {quoted} \;
"""
shares_the_project = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])


@shares_the_project
@given(st.lists(st.sampled_from(rows(NESTINGS)), min_size=1, max_size=4))
def test_no_nesting_hides_a_command(judge, nestings):
    def nested(code):
        for nesting in nestings:
            code = nesting.format(code=code, quoted=shlex.quote(code))
        return code

    assert judge(nested("touch m"), "plan").decision == "deny"
    assert judge(nested("git reset --hard"), "auto", allow=["git"]).decision == "ask"


PIECES = ["ls", "cd", "git", "sh -c", "find", "-exec", "env", "xargs", "rm -r", "<<", "$(", "${", "a.py", "\ud800"]


@shares_the_project
@given(st.lists(st.sampled_from([*PIECES, *"   '\"`\\\n;&|<>(){}[]*~$=#é-/"]), max_size=14).map("".join))
def test_any_text_gets_a_verdict_with_a_reason(judge, text):
    verdict = judge(text, "auto")
    assert verdict.decision == "allow" or verdict.reason
