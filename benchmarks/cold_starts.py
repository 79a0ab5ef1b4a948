"""Each function's size, and the CPU time of its import, alone and with a first call that does real work.

python -m benchmarks.cold_starts [ROUNDS]
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from benchmarks.built_functions import LAYERS, Call, Functions, built_functions
from sitefacts.aws.storage.readers import grant
from sitefacts.pipeline.paid.hooks import Hook, hooks
from testkit.aws import example_event, schedule_event
from testkit.context_dev import sign
from testkit.pages import product_page
from testkit.web import Site

LAMBDA_LIMIT_MEGABYTES = 250
IMPORT_TARGET_MILLISECONDS = 350

READER = "arn:aws:iam::111122223333:role/helpdesk"  # who calls in events/search.json


def webhook_about(functions: Functions, dataset: str, url: str) -> dict:
    event, hook = example_event("webhook"), Hook(dataset, "monitor", "mon_example", "whsec_example")
    functions.store.table.commit([hooks(functions.store).put(event["pathParameters"]["hook_id"], hook)])
    event["body"] = event["body"].replace("https://shop.example.com/valve-22", url)
    event["headers"]["x-context-signature"] = sign(hook.secret, event["body"].encode(), time.time())
    return event


def add_document(functions: Functions, dataset: str, name: str) -> None:
    functions.put(f"uploads/{dataset}/{name}.md", f"# {name}\n\nThe maximum torque is 45 Nm.".encode())
    rows = f"id,file\n{name},{dataset}/{name}.md".encode()
    functions.call("manifest", functions.put(f"manifests/{dataset}/{name}.csv", rows))
    functions.call("worker", functions.next_ticket())


def search(functions: Functions, dataset: str) -> Call:
    grant(functions.store, dataset, READER, [])
    query = json.dumps({"query": "maximum torque", "dataset": dataset})
    call = functions.call("search", example_event("search") | {"body": query})
    assert "45 Nm" in call.answer["body"], call.answer
    return call


def first_invocations(functions: Functions, site: Site) -> Iterator[tuple[str, Call]]:
    url = site.url("/valve")
    site.serve("/valve", product_page())
    functions.configure("shop")
    yield "manifest", functions.call("manifest", functions.put("manifests/shop/a.txt", url.encode()))
    yield "worker", functions.call("worker", functions.next_ticket())
    yield "dispatch", functions.call("dispatch", example_event("dispatch"))
    assert [row.value.status for row in functions.store.sources("shop").scan()] == ["fresh"]
    yield "schedule", functions.call("schedule", schedule_event(time.time()))
    yield "dead_letter", functions.call("dead_letter", example_event("dead_letter"))

    functions.configure("notes", dataset={"schema": "none", "search": True})
    add_document(functions, "notes", "torque")
    yield "indexer", functions.call("indexer", {"dataset": "notes"})
    yield "search", search(functions, "notes")
    hooked = functions.call("webhook", webhook_about(functions, "shop", url))
    assert hooked.answer["statusCode"] == 200
    yield "webhook", hooked


def main(rounds: int) -> int:
    imports = defaultdict(list)
    with built_functions() as functions, Site() as site:
        for _ in range(rounds):  # interleaved, so that a busy spell falls on all alike
            for name in LAYERS:
                imports[name].append(functions.call(name).import_milliseconds)
        first = dict(first_invocations(functions, site))
        sizes = {name: functions.megabytes(name) for name in LAYERS}
    print("function     size, MB  import, ms: least  median  with first call, ms  peak, MB")
    for name, times in imports.items():
        call = first[name]
        print(
            f"{name:12} {sizes[name]:8.0f} {min(times):18.0f} {median(times):7.0f}"
            f" {call.whole_milliseconds:20.0f} {call.peak_megabytes:9.0f}"
        )
    slowest = max(map(median, imports.values()))
    return int(slowest > IMPORT_TARGET_MILLISECONDS or max(sizes.values()) >= LAMBDA_LIMIT_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 9))
