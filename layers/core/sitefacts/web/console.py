"""What every page of one console shares."""

import secrets

from flask import abort, current_app, request

from sitefacts.api import Dataset

_MAX_ARGUMENT_BYTES = 1000  # DynamoDB's keys end at 1,024


class Console:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.name = dataset.name
        self.review = dataset.review  # one for all pages, since it may keep a process ready
        self.token = secrets.token_urlsafe()  # only this console's own pages can know it
        dataset.index_state()  # a dataset that does not exist is an error now, not on every page


def console() -> Console:
    found: Console = current_app.extensions["console"]
    return found


def argument(name: str) -> str:
    """From the address or the form. It may become a key."""
    text = request.values.get(name, "")
    if len(text.encode()) > _MAX_ARGUMENT_BYTES:
        abort(400, f"The {name} may have at most {_MAX_ARGUMENT_BYTES:,} bytes.")
    return text
