"""The search endpoint. API Gateway has checked who calls; the table says what they may see."""

import msgspec

from sitefacts.aws.handlers.embedding import provide_embedding
from sitefacts.aws.handlers.gateway import Event, raw_body, reply
from sitefacts.aws.handlers.memory_limits import IndexTooLarge, check_index_size
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.aws.storage.readers import grants_of
from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.fetch.deadlines import ending_within
from sitefacts.pipeline.search.index_state import published_indexes
from sitefacts.pipeline.search.labels import where_notes
from sitefacts.pipeline.search.queries import ask, search

_RESERVED_SECONDS = 2  # a function that runs out of time gives no answer, and loses its open indexes


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    query: str
    limit: int = 10
    where: dict[str, str | list[str]] | None = None
    dataset: str | None = None  # chooses among the caller's own


def answer_query(runtime: Runtime, event: Event, seconds_left: float) -> Event:
    caller = ((event["requestContext"].get("authorizer") or {}).get("iam") or {}).get("userArn") or ""
    try:
        with ending_within(seconds_left - _RESERVED_SECONDS):
            return _answer(runtime, event, caller)
    except (BadInput, msgspec.DecodeError) as error:
        return reply(400, {"error": str(error)})
    except SitefactsError as error:
        runtime.log.exception("Query failed", caller=caller)
        said = str(error) if isinstance(error, IndexTooLarge) else "Search is unavailable. Try again."
        return reply(503, {"error": said})


def _answer(runtime: Runtime, event: Event, caller: str) -> Event:
    grants = grants_of(runtime.store, caller)
    query = msgspec.json.decode(raw_body(event), type=_Query)
    if query.dataset is None and len(grants) > 1:
        raise BadInput(f"Name a dataset. Yours are: {', '.join(grants)}.")
    dataset = query.dataset or next(iter(grants), "")
    if dataset not in grants or runtime.store.datasets().get(dataset) is None:
        runtime.log.warning("Query refused", caller=caller)
        return reply(403, {"error": "You are not a reader of this dataset."})
    runtime.log.info("Query", caller=caller, dataset=dataset)
    if published := published_indexes(runtime.store).value(dataset):
        check_index_size(runtime.resources.evidence_bucket, dataset, published.serving)
    provide_embedding(runtime, dataset)
    store, groups, where = runtime.store, grants[dataset], query.where
    if event["routeKey"] == "POST /ask":
        answer = ask(store, dataset, query.query, groups=groups, where=where, secret=runtime.secret)
        body = answer.model_dump(mode="json")
    else:
        hits = search(store, dataset, query.query, limit=query.limit, groups=groups, where=where)
        body = {"hits": [hit.model_dump(mode="json") for hit in hits]}
    return reply(200, body | ({"notes": where_notes(store, dataset, where, groups)} if where else {}))
