import click

from sitefacts.api import Dataset, needs_extra
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, say, warn


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 takes any free one."
)
@on_dataset
def command(dataset: Dataset, port: int, as_json: bool) -> None:
    """Open the web console on loopback: add suppliers, refresh, see changes, find records and review.

    \b
    sitefacts serve --port 8750
    """
    with needs_extra("console"):
        from sitefacts.web.console import Console
        from sitefacts.web.server import listen

    console = Console(dataset)
    server = listen(console, port)
    url = f"http://127.0.0.1:{server.getsockname()[1]}/"
    if as_json:
        emit([{"url": url}])
    else:
        say(f"The console of {dataset.name} is at {url}")
    warn("Ctrl-C stops it.")
    server.run()
    if working := [each.background for each in console.datasets if each.background.working]:
        warn("Finishing the work that you started in the console. Ctrl-C again leaves it for later.")
        for background in working:
            background.wait()
