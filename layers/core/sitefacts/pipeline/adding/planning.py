"""From what a user has typed to a plan. It stores nothing."""

import os
import re
from contextlib import closing
from pathlib import Path

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import SourceFault
from sitefacts.manifests.rows import read_spec
from sitefacts.pipeline.adding.addresses import AddressPlanner
from sitefacts.pipeline.adding.files import plan_file
from sitefacts.pipeline.adding.known import Known
from sitefacts.pipeline.adding.plans import BAD_INPUT, Addition, Plan
from sitefacts.pipeline.adding.probing import Prober
from sitefacts.pipeline.core.deployment import Deployment, Progress
from sitefacts.pipeline.core.polite_fetch import FetchSession
from sitefacts.pipeline.core.rendering import why_not_rendered
from sitefacts.pipeline.worker.preview import scratch_store, store_for_sign_ins
from sitefacts.settings.dataset import Settings

PAGES_TO_CONFIRM = 2  # of a list: the second shows that its paging works
PAGES_TO_COUNT = 10

_HOST = re.compile(r"(localhost|\[[\da-f:]+\]|[\w-]+(\.[\w-]+)+)(:\d+)?($|[/?#])", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"[^/]*\.([ct]sv|xls[xm]?|od[stp]|xml|jsonl?|pdf|txt|md|html?|docx?|pptx?|rtf|epub|yml|zip|gz)",
    re.IGNORECASE,
)
_FOR_DOCUMENTS = "It is no price list. Documents need a dataset of their own: add it with --dataset docs."


def plan(
    deployment: Deployment,
    dataset: str,
    settings: Settings,
    given: list[str],
    *,
    wanted_id: str | None,
    most_pages: int,
    progress: Progress,
) -> Plan:
    given = list(dict.fromkeys(each.strip() for each in given))
    if not given:
        raise BadInput("Give an address or a file.")
    if wanted_id is not None:
        if len(given) > 1:
            raise BadInput("An id names one address or file. Add the others on their own.")
        wanted_id = read_spec({"id": wanted_id, "file": "-"}).id if wanted_id.strip() else None
    known = Known(deployment, dataset)
    sign_ins = store_for_sign_ins(deployment, settings)
    with scratch_store() as store, closing(FetchSession(sign_ins=sign_ins)) as session:
        prober = Prober(store, session, settings, deployment.secret, progress)
        additions = [_plan_one(prober, known, each, wanted_id, most_pages) for each in given]
        prober.rest()
    ways = {each.way for each in additions} - {"none"}
    if ways and ways <= {"document", "folder"} and known.is_new and not settings.dataset.model_fields_set:
        return Plan(additions=additions, for_documents=True)
    if settings.dataset.record_schema == "product" and not settings.dataset.search:
        additions = [_unless_document(each) for each in additions]
    return Plan(additions=additions)


def _plan_one(prober: Prober, known: Known, given: str, wanted_id: str | None, most_pages: int) -> Addition:
    try:
        if is_address(given):
            found = AddressPlanner(prober, known, given, wanted_id, most_pages).plan()
        elif os.path.exists(given):  # noqa: PTH110
            found = plan_file(prober, known, given, Path(given), wanted_id)
        else:
            raise BadInput("There is no such file or folder, and it is no web address.")
    except SourceFault as fault:
        found = Addition(given=given, way="none", why=fault.detail or fault.reason, reason=fault.reason)
        return found.noting(why_not_rendered(prober.settings) if fault.reason == "needs_javascript" else None)
    except BadInput as error:
        without_password = re.sub(r"//[^/?#]*@", "//", given)
        return Addition(given=without_password, way="none", why=str(error), reason=BAD_INPUT)
    found = found.model_copy(update={"known": known.count([row["id"] for row in found.sources])})
    is_renamed = wanted_id and found.id and found.id != wanted_id
    return found.noting(f"It keeps the id that it has, {found.id}." if is_renamed else None)


def is_address(given: str) -> bool:
    """Whether it is on the web, with or without a scheme, and no file of that name is here."""
    is_like_one = "://" in given or (_HOST.match(given) and not _FILE_NAME.fullmatch(given))
    return bool(is_like_one) and not os.path.exists(given)  # noqa: PTH110 - Path's raises on a long name


def _unless_document(addition: Addition) -> Addition:
    if addition.way not in ("document", "folder"):
        return addition
    return Addition(given=addition.given, way="none", why=_FOR_DOCUMENTS, reason="not_a_product")
