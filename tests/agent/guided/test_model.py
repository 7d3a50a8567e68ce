import pytest

from coding_agent.agent.guided.model import CodeForm, fenced_code

BLOCKS = "# Notes\n\n```sh\nmake\n```\n\n```\nplain\n```\n\nDone."


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("# Notes\n```\n\nThe migration would be:\n\n```sql\nSELECT 1;\n```", "# Notes"),
        (f"{BLOCKS}\n```", BLOCKS),
        (f"{BLOCKS}\n````\nAnything else?", BLOCKS),
    ],
    ids=["a short fence, then talk", "a short fence", "the long fence"],
)
def test_a_markdown_file_ends_where_the_model_closes_it(reply, text):
    assert fenced_code(reply, CodeForm("md", 100, fence="````")) == (text, True)
