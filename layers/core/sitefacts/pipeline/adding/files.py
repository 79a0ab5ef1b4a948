"""What a file or a folder turns out to be, and the plan for it."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from sitefacts.documents.kinds import file_name, kind_of, may_be_document
from sitefacts.domain.errors import BadInput
from sitefacts.domain.readable_ids import file_id
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault
from sitefacts.domain.sources import FILES
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import host_of
from sitefacts.domain.verdicts import Doubt
from sitefacts.domain.wording import counted
from sitefacts.html.page import Page
from sitefacts.manifests.reading import read_manifest
from sitefacts.pipeline.adding.known import Known
from sitefacts.pipeline.adding.listings import Listing, sample_of
from sitefacts.pipeline.adding.plans import SAMPLE_SIZE, Addition, Row, Sample
from sitefacts.pipeline.adding.probing import Look, Prober
from sitefacts.pipeline.runs.folders import list_folder
from sitefacts.storage.folder import DiskFiles
from sitefacts.storage.protocols import Missing

_NO_PRICES = Doubt("nothing_found", "No items with prices were found in it.")

_ROWS_FOR_A_PRICE = 1000
_ADDRESSES = re.compile(rb"\W*https?://")
_TABLE = re.compile(r"(?i)\.([ct]sv|xls[xmb]?|ods)$")


def plan_file(prober: Prober, known: Known, given: str, path: Path, wanted_id: str | None) -> Addition:
    """Raises SourceFault or BadInput."""
    path = path.resolve()
    source_id = known.id_for_file(path, wanted_id or file_id(path.name), insist=wanted_id is not None)
    if path.is_dir():
        return _as_folder(prober, given, path, source_id)
    look = _look_at(prober, path, source_id)
    if listing := _as_price_list(look):
        return listing.as_addition(
            prober, given, "list", f"A list ({look.listed.format}).", source_id
        ).noting("Each refresh reads this file again. Add the next one under this id, to see what changed.")
    try:
        return _as_manifest(prober, given, path, list(read_manifest(look.page.body, path.name)))
    except BadInput as refusal:
        is_readable = is_document(look) or look.is_web_page
        if _ADDRESSES.match(look.page.body) or (not is_readable and b"://" in look.page.body):
            raise
        if not is_readable:
            raise SourceFault(*(look.listed.refusal or _NO_PRICES)) from refusal
    sources: list[Row] = [{"id": source_id, "file": str(path)}]
    if look.site.recipe.record_schema != "none" and look.is_record:
        sample = [sample_of(source_id, look.record)]
        why = "A saved page."
        return Addition(
            given=given, way="page", why=why, id=source_id, count=1, sample=sample, sources=sources
        )
    return Addition(given=given, way="document", why="A document.", id=source_id, count=1, sources=sources)


def is_document(look: Look) -> bool:
    """A table without prices is one only where documents are wanted, since it may be a damaged price list."""
    page, is_for_documents = look.page, look.site.recipe.record_schema == "none"
    if not page.body.strip() or (_TABLE.search(file_name(page.url)) and not is_for_documents):
        return False
    kind = kind_of(page.body, page.content_type, page.url)
    return kind != "html" if kind else "." in file_name(page.url) and may_be_document(page.url)


def _look_at(prober: Prober, path: Path, source_id: str) -> Look:
    site = prober.settings.site_of(Spec(source_id, file=str(path), many=True), FILES)
    return Look(Page(_read(path), str(path)), site)


def _read(path: Path) -> bytes:
    try:
        body = DiskFiles().read(str(path), MAX_DOCUMENT_BYTES)
    except Missing as error:
        raise BadInput(str(error)) from error
    if len(body) > MAX_DOCUMENT_BYTES:
        raise SourceFault("too_large", f"A file may have at most {MAX_DOCUMENT_BYTES >> 20} MiB.")
    return body


def _as_price_list(look: Look) -> Listing | None:
    """A manifest's rows can pass for items, but have no prices."""
    if not look.is_list:
        return None
    listing = Listing(look.page.url, look)
    if look.listed.question or not look.site.recipe.reads_product:
        return listing
    readings = (entry.read().data or {} for entry in islice(look.entries.values(), _ROWS_FOR_A_PRICE))
    is_priced = any(data.get(name) for data in readings for name in ("price", "price_low", "no_price"))
    return listing if is_priced else None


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


def _as_folder(prober: Prober, given: str, path: Path, source_id: str) -> Addition:
    """Of price lists, if the dataset is for products and most of its first files are such."""
    as_lists, _ = list_folder(DiskFiles(), Spec(source_id, file=str(path), many=True))
    files, account = list_folder(DiskFiles(), Spec(source_id, file=str(path)))
    tried = sorted({*(each.address for each in files), *(each.address for each in as_lists)})[:SAMPLE_SIZE]
    prices = [found for each in tried if (found := _try_price_list(prober, Path(each), source_id))]
    row: Row = {"id": source_id, "file": str(path)}
    if 2 * len(prices) > len(tried):
        first = next((each for each in as_lists if each.address == prices[0].url), None)
        return Addition(
            given=given,
            way="list",
            why=f"A folder of {counted(len(as_lists), 'price list')}. Each refresh finds its new files.",
            id=source_id,
            count=sum(each.count for each in prices),
            certainty="exact" if len(prices) == len(as_lists) else "at least",
            sample=prices[0].sample(first.id) if first else [],
            sources=[row | {"many": True}],
        )
    if not files:
        raise BadInput(account.problem or "The folder has no documents.")
    return Addition(
        given=given,
        way="folder",
        why="A folder of documents. Each refresh finds its new files.",
        id=source_id,
        count=len(files),
        sample=[Sample(id=each.id, data=None) for each in files[:SAMPLE_SIZE]],
        sources=[row],
    )


def _try_price_list(prober: Prober, path: Path, source_id: str) -> Listing | None:
    with suppress(SourceFault, BadInput):
        return _as_price_list(_look_at(prober, path, source_id))
    return None
