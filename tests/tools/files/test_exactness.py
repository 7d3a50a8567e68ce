"""Every byte outside an edit stays, in generated files of mixed endings and encodings."""

import codecs
from dataclasses import dataclass

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

PIECES = [
    b"x",
    b" ",
    b"\t",
    b"\xf1",
    b"\xe2\x80",
    b"\x0c",
    b"a\rb",
    *(c.encode() for c in "é“—\u2028\x85😀\ufffd\ufeff"),
]
generated = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])


@dataclass
class Sample:
    """Line `i` holds the mark <i>. Lines `first` up to `last` are to be edited."""

    bom: bytes
    bodies: list
    endings: list
    first: int
    last: int

    def joined(self, start=0, stop=None):
        return b"".join(body + end for body, end in zip(self.bodies[start:stop], self.endings[start:stop], strict=True))


@st.composite
def samples(draw):
    filler = st.lists(st.sampled_from(PIECES), max_size=3).map(b"".join)
    count = draw(st.integers(2, 7))
    bodies = [draw(st.sampled_from([b"", b"  ", b"\t"])) + b"<%d>" % i + draw(filler) for i in range(count)]
    endings = [draw(st.sampled_from([b"\n", b"\r\n", b""][: 2 + (i == count - 1)])) for i in range(count)]
    first = draw(st.integers(0, count - 1))
    return Sample(
        draw(st.sampled_from([b"", codecs.BOM_UTF8])), bodies, endings, first, draw(st.integers(first + 1, count))
    )


async def shown_lines(desk, sample):
    desk.put("f.txt", sample.bom + sample.joined())
    return (await desk.call("read_file", path="f.txt")).split("\n")


@generated
@given(samples(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["exact", "padded", "whole file"]))
async def test_changing_one_mark_changes_only_its_bytes(desk, sample, newline, how):
    lines, mark = await shown_lines(desk, sample), f"<{sample.first}>"
    quoted = lines if how == "whole file" else lines[sample.first : sample.last]
    old = newline.join(line + "    " * (how == "padded") for line in quoted)
    if how == "whole file":
        await desk.call("write_file", path="f.txt", content=old.replace(mark, "<new>") + newline)
    else:
        new = newline.join(quoted).replace(mark, "<new>")
        await desk.call("str_replace", path="f.txt", old_str=old, new_str=new)
    assert (desk / "f.txt").read_bytes() == sample.bom + sample.joined().replace(mark.encode(), b"<new>")


@generated
@given(samples(), st.lists(st.text("abc ", min_size=1), min_size=1, max_size=4), st.booleans())
async def test_replacing_lines_leaves_the_bytes_around_them(desk, sample, new, whole_file):
    lines = await shown_lines(desk, sample)
    if whole_file:
        content = "\n".join([*lines[: sample.first], *new, *lines[sample.last :]])
        await desk.call("write_file", path="f.txt", content=content)
    else:
        old = "\n".join(lines[sample.first : sample.last])
        await desk.call("str_replace", path="f.txt", old_str=old, new_str="\n".join(new))
    after = (desk / "f.txt").read_bytes()
    head, tail = sample.bom + sample.joined(0, sample.first), sample.joined(sample.last)
    assert after.startswith(head) and after.endswith(tail)
    middle = after[len(head) : len(after) - len(tail)]
    assert middle.decode().splitlines() == new
    assert middle.endswith(b"\n") == bool(sample.endings[sample.last - 1])
    assert {line[len(line.rstrip(b"\r\n")) :] for line in middle.splitlines(keepends=True)} <= set(sample.endings)
