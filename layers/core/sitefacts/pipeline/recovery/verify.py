"""Verify: every part of a store against the others, while work goes on in it. And repair."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from sitefacts.domain.runs import Entry
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Deployment, Progress, silent
from sitefacts.pipeline.recovery.check_counts import check_counts
from sitefacts.pipeline.recovery.check_feed import FeedCheck
from sitefacts.pipeline.recovery.check_index import check_index
from sitefacts.pipeline.recovery.check_pages import PageCheck
from sitefacts.pipeline.recovery.check_rows import check_rows
from sitefacts.pipeline.recovery.check_runs import check_runs
from sitefacts.pipeline.recovery.check_sources import SourceCheck
from sitefacts.pipeline.recovery.findings import Finding, Findings, Problem, at_rest
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import new_run_id, start_run
from sitefacts.settings.dataset import Settings
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.parallel import batches, in_parallel
from sitefacts.storage.protocols import Conflict, DamagedRow, Missing
from sitefacts.storage.rows import UNDECODABLE, Stored
from sitefacts.storage.sqlite import SqliteTable
from sitefacts.storage.store import Store

_SOURCES_A_TASK = 20
_MOST_ROUNDS = 10  # of a repair: mending one thing, such as a row that blocks a scan, can uncover the next
_COUNTED = ("datasets", "sources", "observations", "pages", "changes")


class Verification(msgspec.Struct, frozen=True):
    sound: bool
    checked: dict[str, int]
    problems: list[Problem]  # after a repair, those that it could not mend
    mended: list[Problem] = []
    dropped: list[Problem] = []  # what a repair gave up as lost, so that the rest works again


def verify(store: Store, progress: Progress = silent) -> Verification:
    """Changes nothing."""
    return _verdict(*_inspect(store, progress))


def repair(store: Store, deployment: Deployment, progress: Progress = silent) -> Verification:
    """Derive what can be derived, then fetch what is still lost, and verify the result."""
    seen: dict[Problem, None] = {}
    tried: set[Problem] = set()
    fetched: set[Problem] = set()
    findings, checked = _inspect(store, progress)
    for _ in range(_MOST_ROUNDS):
        seen |= dict.fromkeys(each.problem for each in findings)
        if to_mend := [each for each in findings if each.mend and each.problem not in tried]:
            tried |= _mend(deployment, to_mend, progress)
        elif to_fetch := {each.problem for each in findings if each.problem.remedy == "fetch"} - fetched:
            _fetch_again(store, deployment, to_fetch, progress)
            fetched |= to_fetch
        else:
            break
        findings, checked = _inspect(store, progress)
    verdict = _verdict(findings, checked)
    left = set(verdict.problems)
    gone = [problem for problem in seen if problem not in left and problem.remedy]
    return replace(
        verdict,
        mended=[problem for problem in gone if problem.remedy != "drop"],
        dropped=[problem for problem in gone if problem.remedy == "drop"],
    )


def _verdict(findings: list[Finding], checked: Counter[str]) -> Verification:
    problems = list(dict.fromkeys(each.problem for each in findings))
    return Verification(not problems, {name: checked[name] for name in _COUNTED}, problems)


def _mend(deployment: Deployment, findings: list[Finding], progress: Progress) -> set[Problem]:
    """Gives those that need no further try. The rest met a row that had changed, maybe by another mend."""
    tried = set()
    for done, finding in enumerate(findings, 1):
        assert finding.mend is not None
        with suppress(Conflict):
            with suppress(DamagedRow, Missing):
                finding.mend()
            tried.add(finding.problem)
        progress("Mend", done, len(findings))
    for dataset in {each.problem.dataset for each in findings if each.problem.part in ("index", "document")}:
        with suppress(DamagedRow, Missing):
            deployment.publish(dataset or "", progress)
    return tried


def _fetch_again(store: Store, deployment: Deployment, problems: set[Problem], progress: Progress) -> None:
    def without_validators(source: Source | None) -> Source | None:
        """A 304 would mend nothing."""
        return replace(source, page=replace(source.page, whole_at=0)) if source and source.page else None

    for dataset in sorted({problem.dataset for problem in problems if problem.dataset}):
        ids = sorted({problem.id for problem in problems if problem.dataset == dataset and problem.id})
        with suppress(DamagedRow, Missing):
            saved_settings(store, dataset)  # without them, nothing can be fetched
            # An item's pages come with its list.
            listed = store.sources(dataset).get_many(ids).values()
            ids = sorted({*ids, *(row.value.spec.listed_by for row in listed if row.value.spec.listed_by)})
            for source_id in ids:
                store.sources(dataset).update(source_id, without_validators)
            entries = freeze(map(Entry, ids))
            run = start_run(
                store, dataset, new_run_id(store), trigger="repair", entries=entries, refresh=True
            )
            deployment.carry_out(dataset, run.id, progress)


def _inspect(store: Store, progress: Progress) -> tuple[list[Finding], Counter[str]]:
    checked = Counter[str]()
    findings = list(check_rows(store))
    for row in store.table.scan(store.datasets().pk):
        checked["datasets"] += 1
        try:
            for finding in _check_dataset(store, row.sk, checked, progress):
                findings.append(finding)
        except DamagedRow as error:
            stopped = Findings(store, row.sk)
            stopped.note("row", f"The check of this dataset ended early. {error}")
            findings += stopped
    return findings, checked


def _check_dataset(
    store: Store, dataset: str, checked: Counter[str], progress: Progress
) -> Iterator[Finding]:
    own, settings, total = Findings(store, dataset), None, 0
    with suppress(DamagedRow):  # it is only for showing progress
        total = SourceCounts(store, dataset).total
    try:
        settings = _intact_settings(store, dataset)
    except Missing as error:
        own.note("settings", str(error))
    yield from own

    pages = PageCheck(store, dataset)
    for count in pages.unpack_all():
        progress("Pages", count, max(count, total))
    checked["pages"] += pages.count

    sources, rows, done = SourceCheck(store, dataset, settings, pages), store.sources(dataset), 0
    removed: dict[str, Source] = {}
    hosts_with_work: set[str] = set()

    def check_batch(batch: list[Stored[Source]]) -> tuple[int, list[Finding]]:
        removed.update(
            {row.name: row.value for row in batch if row.value.removed and not row.value.spec.many}
        )
        hosts_with_work.update(row.value.host for row in batch if row.value.phase != "idle")
        return len(batch), [finding for row in batch for finding in at_rest(rows, row, sources.check)]

    # SQLite answers at once, so threads would only wait for one another.
    each = map if isinstance(store.table, SqliteTable) else in_parallel
    for count, findings in each(check_batch, batches(rows.scan(), _SOURCES_A_TASK)):
        yield from findings
        done += count
        progress("Sources", done, max(done, total))
    checked.update(sources=done, observations=sum(sources.observations.values()))
    yield from sources.check_extractors()
    yield from pages.rejected_samples()

    feed = FeedCheck(store, dataset, sources.changed, removed)
    yield from feed.check()
    checked["changes"] += feed.count
    yield from check_runs(store, dataset, hosts_with_work)
    yield from check_index(store, dataset)
    yield from check_counts(store, dataset)


def _intact_settings(store: Store, dataset: str) -> Settings:
    """Raises Missing, also where this process still has a parsed copy of them."""
    while True:
        settings, row = saved_settings(store, dataset), store.dataset(dataset)
        with suppress(Missing, *UNDECODABLE):
            Settings.model_validate_json(store.blobs.get(row.value.settings))
            return settings
        if store.dataset(dataset) == row:  # else they have just been replaced
            raise Missing("The saved settings are lost or damaged. Any run with its --config mends them.")
