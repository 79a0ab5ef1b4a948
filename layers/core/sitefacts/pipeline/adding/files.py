"""What a file or a folder turns out to be, and the plan for it."""

from pathlib import Path

import msgspec

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.errors import BadInput
from sitefacts.domain.readable_ids import file_id
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault
from sitefacts.domain.sources import FILES
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import host_of
from sitefacts.html.page import Page
from sitefacts.manifests import read_manifest
from sitefacts.pipeline.adding.known import Known
from sitefacts.pipeline.adding.listings import Listing, sample_of
from sitefacts.pipeline.adding.plans import SAMPLE_SIZE, Addition, Row, Sample, counted
from sitefacts.pipeline.adding.probing import Look, Prober
from sitefacts.storage.folder import DiskFiles
from sitefacts.storage.protocols import Missing


def plan_file(prober: Prober, known: Known, given: str, path: Path, wanted_id: str | None) -> Addition:
    """Raises SourceFault or BadInput."""
    path = path.resolve()
    source_id = known.id_for_file(path, wanted_id or file_id(path.name), insist=wanted_id is not None)
    if path.is_dir():
        return _as_folder(given, path, source_id)
    site = prober.settings.site_of(Spec(source_id, file=str(path), many=True), FILES)
    look = Look(Page(_read(path), str(path)), site)
    if look.is_list:
        listing = Listing(str(path), look)
        if not _lists_sources(listing):
            why = f"A list ({look.listed.format})."
            return listing.as_addition(prober, given, "list", why, source_id).noting(
                "Each refresh reads this file again. Add the next one under this id, to see what changed."
            )
    try:
        return _as_manifest(prober, given, path, list(read_manifest(look.page.body, path.name)))
    except BadInput:
        if not (is_document(look) or look.is_web_page):
            if b"http" in look.page.body or not look.listed.refusal:
                raise
            raise SourceFault(*look.listed.refusal) from None
    sources: list[Row] = [{"id": source_id, "file": str(path)}]
    if look.site.recipe.record_schema != "none" and look.is_record:
        sample = [sample_of(source_id, look.record)]
        why = "A saved page."
        return Addition(
            given=given, way="page", why=why, id=source_id, count=1, sample=sample, sources=sources
        )
    return Addition(given=given, way="document", why="A document.", id=source_id, count=1, sources=sources)


def is_document(look: Look) -> bool:
    page = look.page
    if not page.body.strip() or (look.listed.refusal and look.listed.refusal.reason == "too_large"):
        return False
    return kind_of(page.body, page.content_type, page.url) not in (None, "html")


def _read(path: Path) -> bytes:
    try:
        body = DiskFiles().read(str(path), MAX_DOCUMENT_BYTES)
    except Missing as error:
        raise BadInput(str(error)) from error
    if len(body) > MAX_DOCUMENT_BYTES:
        raise SourceFault("too_large", f"A file may have at most {MAX_DOCUMENT_BYTES >> 20} MiB.")
    return body


def _lists_sources(listing: Listing) -> bool:
    """A manifest's rows can pass for items, but have no prices."""
    if listing.first.listed.question or not listing.first.site.recipe.reads_product:
        return False
    readings = [item.data or {} for item in listing.opening.values()]
    return not any(data.get(name) for data in readings for name in ("price", "price_low", "no_price"))


def _as_manifest(prober: Prober, given: str, path: Path, specs: list[Spec]) -> Addition:
    rows: list[Row] = msgspec.to_builtins(specs)
    for row in rows:
        if "file" in row:
            row["file"] = str(path.parent / row["file"])
    by_host: dict[str, list[str]] = {}
    for url in dict.fromkeys(spec.url for spec in specs if spec.url):
        by_host.setdefault(host_of(url), []).append(url)
    return Addition(
        given=given,
        way="manifest",
        why=f"A manifest of {counted(len(rows), 'source')}, which is run as it is.",
        count=len(rows),
        certainty="at least" if any(spec.many for spec in specs) else "exact",
        requests=sum(len(urls) + 1 for urls in by_host.values()),
        seconds=max((prober.seconds_for(urls[0], len(urls) + 1) for urls in by_host.values()), default=0),
        sample=[Sample(id=spec.id, data={"address": spec.address}) for spec in specs[:SAMPLE_SIZE]],
        sources=rows,
    )


def _as_folder(given: str, path: Path, source_id: str) -> Addition:
    rows: list[Row] = [{"id": source_id, "file": str(path)}]
    files = [each for each in sorted(path.rglob("*")) if each.is_file()]
    if not files:
        raise BadInput("The folder has no documents.")
    return Addition(
        given=given,
        way="folder",
        why="A folder of documents.",
        id=source_id,
        count=len(files),
        sample=[
            Sample(id=f"{source_id}/{each.relative_to(path)}", data=None) for each in files[:SAMPLE_SIZE]
        ],
        sources=rows,
    )
