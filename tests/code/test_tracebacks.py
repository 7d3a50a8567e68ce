import pytest

from coding_agent.code.tracebacks import innermost_first, places, without_quotes_of


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ('  File "my shop/cart.py", line 7, in total', "my shop/cart.py"),
        (r'  File "shop\cart.py", line 7', "shop/cart.py"),
        ("    at total (file:///work/cart.mjs:7:11)", "/work/cart.mjs"),
        ("./cart.go:7:2: undefined: rate", "cart.go"),
        ("src/cart.ts(7,3): error TS2304", "src/cart.ts"),
        ("Warning: Undefined variable in /work/cart.php on line 7", "/work/cart.php"),
        ("   at Shop.Cart.Total() in /work/Cart.cs:line 7", "/work/Cart.cs"),
        ("cart.rb:7:in `connect': refused by 127.0.0.1:80", "cart.rb"),
    ],
)
def test_each_language_has_its_way_to_name_a_place(text, path):
    assert places(text) == [(path, 7)]


def test_python_prints_the_innermost_place_last():
    assert innermost_first('File "outer.py", line 1\nFile "inner.py", line 2')[0] == ("inner.py", 2)
    assert innermost_first("outer.py:1: in a\ninner.py:2: KeyError")[0] == ("inner.py", 2)
    assert innermost_first("at b (inner.js:2:1)\nat a (outer.js:1:1)")[0] == ("inner.js", 2)


@pytest.mark.parametrize(
    "pasted",
    [
        'Traceback (most recent call last):\n  File "/home/a/b.py", line 7, in f\n    g()\n    ~^^\nKeyError: 1\n',
        "/home/a/b.js:7\n  g();\n  ^\n\nKeyError: 1\n    at f (/home/a/b.js:7:3)\n    at Array.map (<anonymous>)\n",
        "```\nF..\nTraceback (most recent call last):\nRan 3 tests in 0.1s\n```\n",
    ],
)
def test_a_report_keeps_its_own_words_and_loses_what_it_pastes(pasted):
    own = "Traceback above. It runs\n  at 09:30:00\nlike this:\n```\nh(2)\n```"
    assert without_quotes_of("KeyError: 1", f"It dies:\n\n{pasted}\n{own}") == f"It dies:\n\n{own}"
