"""The webhook trigger. The sender gives up on a 4xx, so each fault of ours is a 503."""

from sitefacts.aws.handlers.gateway import Event, raw_body, reply
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.pipeline.monitors.webhooks import receive
from sitefacts.providers.signatures import SIGNATURE_HEADER

_DISPATCH_SECONDS = 3  # the sender waits for 15


def answer_webhook(runtime: Runtime, event: Event) -> Event:
    store, hook_id = runtime.store, event["pathParameters"]["hook_id"]
    signature = event["headers"].get(SIGNATURE_HEADER.lower())
    try:
        answer = receive(store, hook_id, signature, raw_body(event), runtime.secret)
    except Exception:
        runtime.log.exception("Webhook failed")
        return reply(503, {})
    runtime.log.info("Webhook", status=answer.status, dataset=answer.dataset)
    if answer.dataset and answer.hosts:
        try:
            dispatcher = runtime.dispatcher(answer.dataset)
            dispatch = dispatcher.dispatch_urgent if answer.is_urgent else dispatcher.dispatch_all
            dispatch(answer.hosts, store.clock.now() + _DISPATCH_SECONDS)
        except Exception:  # the request is in the table, where the next tick finds it
            runtime.log.exception("Dispatch failed", dataset=answer.dataset)
    return reply(answer.status, {})
