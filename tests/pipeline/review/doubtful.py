"""Doubtful pages, and a reviewer's moves on the rig."""

from msgspec.structs import replace

from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.reading.choices import Choice
from sitefacts.pipeline.review import queue as queue
from sitefacts.pipeline.review import requests
from sitefacts.pipeline.review.decisions import Reviewer
from sitefacts.pipeline.review.selection import Wanted, select
from testkit.pages import product_page


def mismatch(shown="79.00", marked="89.00", **others):
    """A page whose visible price is not the one in its markup."""
    return product_page(marked, **others).replace(f">EUR {marked}<", f">EUR {shown}<")


def serve(site, **pages):
    for name, page in pages.items():
        site.serve(f"/{name}", page)
    return {name: site.url(f"/{name}") for name in pages}


def waiting(rig):
    return {group.reason: group.size for group in queue.groups(rig.store, rig.name)}


def largest(rig):
    return queue.groups(rig.store, rig.name)[0].id


def chosen(rig, *names, attempt=None, seen=None):
    return select(rig.store, rig.name, Wanted(names, (), attempt, seen and read_time(seen)))


def reviewer(rig, **options):
    return Reviewer(rig.store, rig.name, **options)


def accept(rig, name, picks=None, typed=None, **seen):
    return reviewer(rig).accept(chosen(rig, name, **seen), Choice(picks or {}, typed or {}))


def reject(rig, name, **seen):
    return reviewer(rig).reject(chosen(rig, name, **seen))


def ask(rig, request, *arguments, **options):
    """A whole request with its replay, in this process."""
    committed = request(reviewer(rig, **options), *arguments)
    replayed = list(committed.replay)
    if committed.end:
        rig.store.table.commit(committed.end)
    return replace(committed, replay=replayed)


def remember(rig, name, picks=None, typed=None, rule=None, **options):
    return ask(rig, requests.accept, Wanted([name]), Choice(picks or {}, typed or {}), rule or {}, **options)


def forget(rig, host="127.0.0.1"):
    return ask(rig, requests.forget, host, [], None)


def undo(rig, decision=None, **options):
    return ask(rig, requests.undo, decision, **options)


def outcomes(decided):
    return [each.outcome for each in decided]
