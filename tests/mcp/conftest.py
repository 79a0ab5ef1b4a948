import json

import anyio
import pytest
from mcp import Client

from sitefacts import open_dataset
from sitefacts.api.view import View
from sitefacts.mcp.server import build_server


@pytest.fixture
def call(tmp_path):
    """Calls a tool through the SDK's client. Gives its result, or its error's text."""

    def call(tool, groups=(), **arguments):
        async def session():
            async with Client(build_server(View(open_dataset(store=tmp_path / "store"), groups))) as client:
                return await client.call_tool(tool, arguments)

        result = anyio.run(session)
        return result.content[0].text if result.is_error else json.loads(result.content[0].text)

    return call
