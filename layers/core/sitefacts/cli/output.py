"""Printing. Data goes to standard output and the rest to standard error; a page's text stays text in both."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from sitefacts.api import Progress

# Control characters but the newline, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def emit(values: Iterable[Any]) -> None:
    """JSON Lines."""
    from sitefacts.api.display import json_line

    sys.stdout.flush()
    sys.stdout.buffer.writelines(map(json_line, values))
    sys.stdout.buffer.flush()


def cell(value: object) -> str:
    return "-" if value is None else " ".join(str(value).split())


def table(rows: Iterable[Sequence[object]], *, indent: int = 0) -> None:
    """Aligned columns. The last is not padded, so it may be long."""
    lines = [[printable(cell(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = "  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True))
        click.echo(" " * indent + padded.rstrip())


def shortened(value: object, width: int = 60) -> str:
    text = cell(value)
    return text if len(text) <= width else text[: width - 1] + "…"


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """A bar for each task in turn, drawn only on a terminal."""
    bars: dict[str, Any] = {}
    with ExitStack() as stack:

        def show(task: str, done: int, total: int) -> None:
            if task not in bars:
                stack.close()
                bars.clear()
                hidden = not sys.stderr.isatty()
                bar = click.progressbar(
                    length=total, label=task, show_pos=True, file=sys.stderr, hidden=hidden
                )
                bars[task] = stack.enter_context(bar)
            bars[task].length = total
            bars[task].update(done - bars[task].pos)

        yield show
