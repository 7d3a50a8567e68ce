import pytest

from tests.support.commands import open_shell


@pytest.fixture(params=["on", "off"], ids=["sandbox", "no-sandbox"])
async def shell(request, tmp_path):
    async with open_shell(tmp_path / "shop", request.param) as shell:
        yield shell
