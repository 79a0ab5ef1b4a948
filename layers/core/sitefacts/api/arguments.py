"""Checks of what a program passes in. Each gives the value, or raises a BadInput that names the argument."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TypeVar

from sitefacts.domain.errors import BadInput

AnyPath = str | PathLike[str]
Names = str | Iterable[str]  # one, or several
T = TypeVar("T")


def wrong(argument: str, expected: str, value: object) -> BadInput:
    return BadInput(f"{argument} must be {expected}, not {value!r:.80}.")


def text(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(argument, "text", value)
    return value


def optional_text(argument: str, value: object) -> str | None:
    return None if value is None else text(argument, value)


def names(argument: str, value: object) -> list[str]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [text(argument, value)]
    return [text(argument, each) for each in value]


def labels(value: object) -> dict[str, str]:
    """By their names as a manifest's headings are read."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise wrong("labels", 'a dictionary such as {"supplier": "acme"}', value)
    from sitefacts.manifests.columns import column_of

    return {column_of(text("A label's name", name)): text(f"The label {name}", value[name]) for name in value}


def path(argument: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise wrong(argument, "a path", value)
    return Path(value)


def positive(argument: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise wrong(argument, "a whole number from 1", value)
    return value


def function(argument: str, value: object) -> None:
    """Checked at once, since it is first called when something has changed."""
    if not callable(value):
        raise wrong(argument, "a function", value)


def one_of(argument: str, value: T, choices: Collection[object]) -> T:
    if value not in list(choices):  # a list, since the value may have no hash
        raise wrong(argument, f"one of {', '.join(map(str, choices))}", value)
    return value
