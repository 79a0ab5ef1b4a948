"""The `sitefacts` command. Each subcommand is a module here that parses, calls one function and formats."""

import sys
from importlib import import_module
from typing import Any

import click

from sitefacts.cli.output import warn
from sitefacts.version import __version__

# A module is imported only when its command runs, so the summaries for `--help` stand here.
COMMANDS = {
    "demo": "Show a first run and a refresh, or serve the tutorials' shop.",
    "add": "Add a product, a category, a whole shop, a price list or documents.",
    "run": "Add a manifest's sources and work on whatever is unfinished.",
    "watch": "Refresh each dataset on its schedule, until stopped.",
    "status": "Show progress, outcomes, coverage and the acceptance funnel.",
    "extract": "Read one page, and store nothing.",
    "export": "Write one row for each source.",
    "history": "List a source's observations.",
    "explain": "Show each value of a record beside its evidence.",
    "page": "Write a stored page, byte for byte.",
    "changes": "List field-level changes.",
    "alerts": "Send each alert a test message.",
    "discover": "Write a manifest of a site's pages.",
    "replay": "Read the stored pages again under today's rules.",
    "check": "Check the rules against golden cases.",
    "review": "Decide held pages and failed sources.",
    "remove": "Remove sources deliberately.",
    "verify": "Check the store against itself, and mend it.",
    "backup": "Copy the whole store to a folder.",
    "restore": "Copy a backup into an empty store or stack.",
    "search": "Find cited passages.",
    "ask": "Answer a question with checked citations.",
    "mcp": "Serve the dataset to an agent, read-only, over MCP.",
    "monitors": "Keep Context.dev monitors in step with the sources.",
    "readers": "Say who may search a stack's dataset.",
    "serve": "Open the web console on loopback.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"sitefacts.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return self._invoke_and_explain(ctx)
        except KeyboardInterrupt:
            warn("Stopped. Nothing is lost: run the command again to go on.")
            sys.exit(130)

    def _invoke_and_explain(self, ctx: click.Context) -> Any:
        from sitefacts.api import BadInput, SitefactsError  # here, since --help needs none of the API

        try:
            return super().invoke(ctx)
        except SitefactsError as error:
            warn(f"Error: {error}")
            sys.exit(2 if isinstance(error, BadInput) else 1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__)
def main() -> None:
    """Turn web pages, feeds and documents into a dataset that you can refresh, audit and search.

    Exit status: 0 success, 1 failure, 2 bad input (nothing changed), 3 done, but not all accepted.
    """
