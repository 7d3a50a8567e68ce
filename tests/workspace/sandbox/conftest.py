import pytest

from tests.support.commands import open_shell


@pytest.fixture
async def shell(home):
    """A real sandbox, around a project in the home folder."""
    async with open_shell(home / "code/shop") as shell:
        yield shell
