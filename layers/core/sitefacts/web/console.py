"""What the pages of one console share."""

import secrets
import threading
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from flask import abort, current_app, flash, request

from sitefacts.api import Dataset
from sitefacts.api.catalogue import Finder
from sitefacts.api.workspace import dataset_names, has_open_run, is_attended

DATASET_PREFIX = "/datasets/"

_CHOSEN = "sitefacts.dataset"  # in a request's environment
_MESSAGE_CHARS = 500  # messages travel in a cookie
_MAX_ARGUMENT_BYTES = 1000  # DynamoDB's keys end at 1,024


class Desk:
    """One dataset, and what is kept ready for its pages."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.name = dataset.name
        self.review = dataset.review  # one for all pages, since it may keep a process ready
        self.finder = Finder(dataset)

    @property
    def is_busy(self) -> bool:
        """Whether what a page shows is about to change."""
        dataset = self.dataset
        return dataset.background.working or (has_open_run(dataset) and is_attended(dataset))


class Console:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset  # the one at the root of the address
        self.token = secrets.token_urlsafe()  # only this console's own pages can know it
        self._desks = {dataset.name: Desk(dataset)}
        self._opening = threading.Lock()
        dataset_names(dataset)  # a store that cannot be used is an error now, not on every page

    @property
    def names(self) -> list[str]:
        return sorted({self.dataset.name, *dataset_names(self.dataset)})

    @property
    def datasets(self) -> list[Dataset]:
        """Those that have been opened."""
        return [each.dataset for each in list(self._desks.values())]

    def desk(self, name: str) -> Desk | None:
        """None unless the store has the dataset."""
        return self.open(name) if name == self.dataset.name or name in self.names else None

    def open(self, name: str) -> Desk:
        """Also for a dataset that is yet to be made."""
        with self._opening:
            if name not in self._desks:
                self._desks[name] = Desk(self.dataset.sibling(name))
            return self._desks[name]


def with_dataset_prefix(app: WSGIApplication) -> Callable[..., Iterable[bytes]]:
    """Serve every page also under /datasets/NAME, so that each tab and link keeps its own dataset."""

    def serve(environment: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if environment["PATH_INFO"].startswith(DATASET_PREFIX):
            shift_path_info(environment)
            environment[_CHOSEN] = shift_path_info(environment)
        return app(environment, respond)

    return serve


def console() -> Console:
    found: Console = current_app.extensions["console"]
    return found


def chosen_desk() -> Desk | None:
    """None if the address names a dataset that the store does not have."""
    return console().desk(request.environ.get(_CHOSEN, console().dataset.name))


def desk() -> Desk:
    return chosen_desk() or abort(404, "This store has no dataset of that name.")


def argument(name: str) -> str:
    """From the address or the form. It may become a key."""
    text = request.values.get(name, "")
    if len(text.encode()) > _MAX_ARGUMENT_BYTES:
        abort(400, f"The {name} may have at most {_MAX_ARGUMENT_BYTES:,} bytes.")
    return text


def tell(message: str) -> None:
    """Show it on the next page."""
    flash(message[:_MESSAGE_CHARS], "good")


def complain(message: object) -> None:
    flash(str(message)[:_MESSAGE_CHARS], "bad")


def as_typed(text: str) -> str:
    """One line with plain spaces, whatever came with the words that were typed or pasted."""
    return " ".join("".join(filter(str.isprintable, " ".join(text.split()))).split())


def given(*names: str) -> dict[str, str]:
    """Those of the arguments that are filled in."""
    return {name: text for name in names if (text := as_typed(argument(name)))}
