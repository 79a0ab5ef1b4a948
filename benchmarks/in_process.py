"""For benchmarks.features: calls through Python, the console and MCP, in a process that is already warm."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import anyio
from mcp import Client

from sitefacts import open_dataset
from sitefacts.api.view import View
from sitefacts.mcp.server import build_server
from sitefacts.web.app import create_app
from sitefacts.web.console import Console

_REPEATS = 3


class Doors:
    def __init__(self, folder: Path) -> None:
        self.dataset = open_dataset(store=folder / "sitefacts-data")
        self._console = create_app(Console(self.dataset)).test_client()
        self._server = build_server(View(self.dataset, ()))

    def page(self, path: str, **query: str) -> None:
        def get() -> None:
            answer = self._console.get(path, query_string=query)
            assert answer.status_code == 200
            assert answer.data

        show(f"console: {path}", get)

    def tool(self, name: str, **arguments: str) -> None:
        async def call() -> None:
            async with Client(self._server) as client:
                assert not (await client.call_tool(name, arguments)).is_error

        show(f"MCP: {name}", lambda: anyio.run(call))


def show(name: str, call: Callable[[], object]) -> None:
    times = []
    for _ in range(_REPEATS):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    print(f"  {name:<44}{median(times):7.3f} s of CPU, the first time {times[0]:.3f} s", flush=True)


def records(folder: Path, source_id: str) -> None:
    doors = Doors(folder)
    show("Python: records", lambda: list(doors.dataset.records()))
    show("Python: changes", lambda: list(doors.dataset.changes()))
    show("Python: explain", lambda: doors.dataset.explain(source_id))
    doors.page("/record", id=source_id)
    doors.page("/changes")
    doors.page("/records.csv")
    doors.tool("explain_value", source_id=source_id)
    doors.tool("list_changes")
    doors.tool("list_changes", source_id=source_id)


def search(folder: Path, query: str) -> None:
    doors = Doors(folder)
    show("Python: search", lambda: doors.dataset.search(query))
    doors.page("/search", q=query)
    doors.tool("search", query=query)
    doors.tool("read_passage", source_id="papers/0.md")
