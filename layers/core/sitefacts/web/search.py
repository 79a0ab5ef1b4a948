"""The search page."""

import re

from flask import Blueprint, render_template, request

from sitefacts.api import BadInput, MissingExtra
from sitefacts.api.display import WHY_UNKNOWN, plain_text
from sitefacts.api.workspace import why_unanswered
from sitefacts.web.console import argument, desk
from sitefacts.web.highlights import highlighted

routes = Blueprint("search", __name__)

_HITS = 20
_MARKED_WORDS = 20
_SHORTEST_MARKED = 4


@routes.get("/search")
def search() -> str:
    dataset, query = desk().dataset, request.args.get("q", "").strip()
    groups = [name.strip() for name in argument("groups").replace("|", ",").split(",")]
    label, _, text = argument("label").partition("=")
    where = {label: [text]} if label else {}
    is_on, hits, labels, doubt, obstacle = dataset.index_state().on, [], {}, None, None
    try:
        if is_on:
            labels = dataset.search_labels(groups=groups)
        if is_on and query:
            hits = dataset.search(query, limit=_HITS, groups=groups, where=where)
            doubt = why_unanswered(dataset, query, groups, where)
    except (BadInput, MissingExtra) as error:
        obstacle = str(error)
    words = (word.strip("?!.,") for word in query.split()[:_MARKED_WORDS])
    marks = {word: "word" for word in words if len(word) >= _SHORTEST_MARKED}
    return render_template(
        "search.html",
        query=query,
        hits=[(hit, highlighted(_passage(hit.text), marks)) for hit in hits],
        obstacle=obstacle,
        doubt=doubt and WHY_UNKNOWN[doubt],
        labels=[f"{name}={value}" for name, values in labels.items() for value in values],
        is_on=is_on,
    )


def _passage(markdown: str) -> str:
    """Without the marks of headings, the rules of tables and empty lines."""
    return re.sub(r"(?m)^(#{1,6} |[-|: ]*\n)", "", plain_text(markdown))
