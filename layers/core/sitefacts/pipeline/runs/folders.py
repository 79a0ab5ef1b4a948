"""Folders in a run: a manifest's row becomes one entry for each file, and a later run finds new files."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from sitefacts.documents.kinds import may_be_document, may_be_list
from sitefacts.domain.folders import FolderAccount, Listing, member_spec
from sitefacts.domain.runs import Entry, Run
from sitefacts.domain.sources import FILES, Source
from sitefacts.domain.specs import Spec, amended
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.folders import change_folders, folders, members
from sitefacts.pipeline.removal.remove import retire_source
from sitefacts.pipeline.runs.inputs import Input, freeze
from sitefacts.storage.protocols import ABSENT, MAX_WRITES, Conflict, Files, Missing, Write
from sitefacts.storage.store import Store

_MOST_ACCOUNTS = 50  # that a run's row keeps
_BATCH = MAX_WRITES // 2  # new sources in one commit


def list_folder(files: Files, folder: Spec, others: Collection[str] = ()) -> tuple[list[Spec], FolderAccount]:
    """A source for each file that may be read. One inside another folder, of `others`, is left to that."""
    try:
        listing = files.list(folder.address)
    except Missing as error:
        return [], FolderAccount(folder.id, problem=str(error))
    inner = tuple(f"{other}/" for other in others if other.startswith(f"{folder.file}/"))
    found: dict[str, Spec] = {}
    for path in listing.paths:
        if not f"{folder.file}/{path}".startswith(inner):
            _take(member_spec(folder, path), path, listing, found)
    return list(found.values()), FolderAccount(folder.id, len(found), listing.left_out)


def _take(spec: Spec, path: str, listing: Listing, found: dict[str, Spec]) -> None:
    if not (may_be_list(path) if spec.many else may_be_document(path)):
        listing.leave_out("unsupported", path)
    elif found.setdefault(spec.id, spec) is not spec:
        listing.leave_out("same_name", path)


def with_files(store: Store, dataset: str, given: Input) -> tuple[Input, list[FolderAccount]]:
    """The input with each folder's files in its place. The folders are stored for later runs."""
    if not given.names_files:
        return given, []
    known = folders(store, dataset)
    named: dict[str, Spec] = {}
    taken = set[str]()
    for entry in given.entries():
        if folder := _as_folder(store, entry, known.get(entry.id)):
            named[entry.id] = folder
        else:
            taken.add(entry.id)
    if not named:
        return given, []
    roots = [folder.address for folder in (known | named).values()]
    accounts: list[FolderAccount] = []

    def expanded() -> Iterator[Entry]:
        yield from (entry for entry in given.entries() if entry.id not in named)
        # The innermost first, since two folders can give a file the same id.
        for folder in sorted(named.values(), key=lambda folder: -len(folder.id)):
            found, account = list_folder(store.files, folder, roots)
            accounts.append(account)
            for entry in _entries(store, dataset, folder, known.get(folder.id), found):
                if entry.id not in taken:
                    taken.add(entry.id)
                    yield entry

    frozen = freeze(expanded())
    change_folders(store, dataset, dict(named))
    for folder in named.values():
        if store.sources(dataset).get(folder.id):  # it was listed before the folder was there
            retire_source(store, dataset, folder.id)
    return frozen, _most_telling(accounts)


def _as_folder(store: Store, entry: Entry, old: Spec | None) -> Spec | None:
    """A folder that is missing today is still a folder."""
    spec = entry.spec
    if spec is None or spec.file is None:
        return None
    if not ((old and old.file == spec.file) or store.files.is_folder(spec.file)):
        return None
    return amended(old, spec, entry.blank) if old and entry.blank is not None else spec


def _entries(
    store: Store, dataset: str, folder: Spec, old: Spec | None, found: list[Spec]
) -> Iterator[Entry]:
    """The files of today, and those of earlier runs, which a refresh then finds missing."""
    specs = {spec.id: spec for spec in found}
    was_read = False
    for source in members(store, dataset, folder.id) if old else ():
        assert old is not None
        was_read |= source.accepted is not None
        if source.retired:  # a person has removed this one file
            specs.pop(source.spec.id, None)
        elif source.spec.id not in specs and not source.removed:
            specs[source.spec.id] = member_spec(folder, source.spec.address.removeprefix(f"{old.file}/"))
    stored = store.sources(dataset).get_many(list(specs))
    for name, spec in specs.items():
        # A file that a manifest has named by itself keeps the groups that it was given there.
        has_own_row = name in stored and not stored[name].value.spec.folder
        if not has_own_row:
            yield Entry(name, spec, is_news=was_read and name not in stored)
        elif not stored[name].value.retired:
            yield Entry(name)


def admit_new_files(store: Store, dataset: str, run: Run, deadline: float) -> Run:
    """Make idle sources of the next folder's new files. Gives the run, with its cursor moved."""
    known = [folder for _, folder in sorted(folders(store, dataset).items())]
    folder = next((each for each in known if each.id > (run.folders_through or "")), None)
    if folder is None:
        return replace(run, folders_through=None)
    found, account = list_folder(store.files, folder, [each.address for each in known])
    is_read = {source.spec.id: source.accepted is not None for source in members(store, dataset, folder.id)}
    new, is_news = [spec for spec in found if spec.id not in is_read], any(is_read.values())
    for start in range(0, len(new), _BATCH):
        if _admit(store, dataset, new[start : start + _BATCH], is_news) and store.clock.now() >= deadline:
            return run
    return replace(run, folders_through=folder.id, folders=_most_telling([*run.folders, account]))


def _admit(store: Store, dataset: str, specs: list[Spec], is_news: bool) -> bool:
    """Whether any was new."""
    rows, settings = store.sources(dataset), saved_settings(store, dataset)
    while True:
        stored = rows.get_many([spec.id for spec in specs])
        writes: list[Write] = []
        for spec in (spec for spec in specs if spec.id not in stored):
            source = Source(spec, FILES, settings.site_of(spec, FILES).recipe_id, is_news=is_news)
            writes.append(rows.put(spec.id, source, expect=ABSENT))
            if spec.many:
                writes.append(store.lists(dataset).put(spec.id, True))
        with suppress(Conflict):  # another planner was first
            store.table.commit(writes)
            return bool(writes)


def _most_telling(accounts: Iterable[FolderAccount]) -> list[FolderAccount]:
    return sorted(accounts, key=lambda each: (not each.problem, not each.left_out, each.id))[:_MOST_ACCOUNTS]
