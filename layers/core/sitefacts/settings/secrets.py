"""Secrets, which settings name as ${NAME} and never hold."""

import re
from collections.abc import Callable

from sitefacts.domain.errors import BadInput

Secrets = Callable[[str], str | None]  # by the name of its environment variable

_REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


def check_references(text: str) -> None:
    """Raise ValueError for a mistyped reference, which would otherwise be sent as it is written."""
    if "${" in _REFERENCE.sub("", text):
        raise ValueError("a reference is written ${NAME}, with only letters, digits and _ in the name")


def has_reference(text: str) -> bool:
    return _REFERENCE.search(text) is not None


def secrets_in(text: str, secret: Secrets) -> list[str]:
    """Those that the text refers to. Raises BadInput for one that is not set."""
    return [resolve(reference[0], secret) for reference in _REFERENCE.finditer(text)]


def resolve(text: str, secret: Secrets) -> str:
    """The text with each reference replaced by its secret. Raises BadInput for one that is not set."""

    def value(reference: re.Match[str]) -> str:
        if found := (secret(reference[1]) or "").strip():
            return found
        raise BadInput(
            f"{reference[0]} is not set. Set it in the environment or, on AWS, in the stack's secret."
        )

    return _REFERENCE.sub(value, text)
