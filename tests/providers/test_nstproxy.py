import pytest

from sitefacts.domain.retrieval import ProviderFault, Request, SourceFault
from sitefacts.providers.nstproxy import Nstproxy
from testkit.nstproxy import FakeNstproxy
from testkit.web import Reply

URL = "https://shop.test/credit"


@pytest.fixture
def service():
    with FakeNstproxy() as service:
        service.page(URL, "<p>mug</p>")
        yield service


def fetch(service, **options):
    with Nstproxy(service.key, service.base_url) as client:
        return client.fetch(Request(URL, **options))


def fault_of(service, **options):
    with pytest.raises(SourceFault) as caught:
        fetch(service, **options)
    return caught.value


def task(**fields):
    return Reply.json({"code": 200, "err": False, "data": {"status": "completed", **fields}})


def test_the_order_asks_for_the_whole_page_within_our_deadline(service):
    response = fetch(service, timeout_seconds=30)
    assert service.requests[0].json() == {
        "url": URL,
        "formats": ["html"],
        "timeout": 25_000,
        "onlyMainContent": False,
    }
    assert response.provider == {"name": "nstproxy", "task_id": "task_1", "task_status": "completed"}


@pytest.mark.parametrize("status", [200, 403, 410, 503])
def test_the_targets_own_status_is_kept(service, status):
    service.page(URL, "<p>words</p>", status=status)
    assert fetch(service).status == status


def test_content_given_by_reference_is_read(service):
    service.by_reference = True
    assert fetch(service).body == b"<p>mug</p>"


def test_inline_content_wins_even_when_empty(service):
    service.next_replies.append(task(data={"html": "", "htmlRef": "other"}))
    assert fetch(service).body == b""


@pytest.mark.parametrize("inside_200", [False, True])
def test_an_expired_reference_is_neither_a_page_nor_a_missing_one(service, inside_200):
    service.errors_inside_200 = inside_200
    service.next_replies.append(task(data={"htmlRef": "expired"}))
    fault = fault_of(service)
    assert (fault.reason, fault.transient, fault.credits) == ("provider_error", True, 1)


def test_truncated_content_is_refused(service):
    service.truncated = True
    assert fault_of(service).reason == "truncated_body"


@pytest.mark.parametrize("state", ["failed", "expired", "cancelled", "brand new"])
def test_a_task_that_did_not_complete_is_a_fault_with_its_state(service, state):
    service.last_state = state
    fault = fault_of(service)
    assert (fault.reason, fault.transient, fault.credits) == ("provider_task_failed", True, 0)
    assert (fault.provider["task_status"], fault.provider["error_code"]) == (state, "RENDER_FAILED")


def test_a_completed_task_needs_success_and_content(service):
    service.next_replies += [task(success=False, data={"html": "<p>half"}), task(data=None)]
    assert [fault_of(service).reason for _ in range(2)] == ["provider_task_failed", "retrieval_empty"]


def test_an_unfinished_task_is_polled_until_the_deadline(service):
    service.unfinished_replies = 1
    assert fetch(service).body == b"<p>mug</p>"
    service.unfinished_replies = 1000
    fault = fault_of(service, timeout_seconds=0.5)
    assert (fault.reason, fault.provider["task_status"]) == ("timeout", "processing")


def test_an_empty_balance_is_known_by_its_words_but_not_by_a_urls(service):
    service.errors_inside_200 = True
    service.next_replies += [service.refuse(500, f"cannot load {URL}"), service.refuse(6001, "Low balance")]
    assert fault_of(service).reason == "provider_error"
    with pytest.raises(ProviderFault, match="too few credits"):
        fetch(service)
