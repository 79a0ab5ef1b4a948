"""Feeds and price lists: how many labelled files give their items, and how fast a long one is read.

python -m benchmarks.feeds DATA_FOLDER/feeds
"""

import json
import sys
import time
from pathlib import Path

from sitefacts.html.page import Page
from sitefacts.lists.extractor import extract_list
from sitefacts.lists.reader import read_list
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from sitefacts.values.money import same_amount

ROWS = 100_000


def priced(result):
    return [item for item in result.items if item.outcome == "accepted" and _amount(item)]


def _amount(item):
    return item.data["price"] or item.data["price_low"]


def misses(result, label):
    """The labelled samples that no accepted item states."""
    return [
        sample for sample in label["samples"] if not any(_states(item, sample) for item in priced(result))
    ]


def _states(item, sample):
    data = item.data
    variant = sample.get("variant")
    others = {"list_price": data["list_price"], "net_price": data["price_net"]}
    return (
        data["name"] == " ".join(sample["name"].split())
        and same_amount(_amount(item), sample["price"])
        and (
            sample["key"] is None
            or item.key.startswith(sample["key"])
            or data["sku"] == sample["key"]
            or not data["sku"]
        )
        and variant in (None, "Default Title", data["variant"])
        and all(same_amount(value, sample[name]) for name, value in others.items() if name in sample)
    )


def score(path, label):
    """With no rule, or else with the best single answer to the question."""
    body, answer = path.read_bytes(), None
    started = time.process_time()
    result = extract_list(body, path.name)
    seconds = time.process_time() - started
    if result.columns:
        answers = {
            name: extract_list(body, path.name, rules=ListRules(columns={"price": name}))
            for name in result.columns
        }
        answer = min(
            answers, key=lambda name: (len(misses(answers[name], label)), -len(priced(answers[name])))
        )
        result = answers[answer]
    count, missed = len(priced(result)), misses(result, label)
    is_right = count == label["count"] and not missed and (answer is None) == label["price_column_obvious"]
    print(
        f"{'right' if is_right else 'SHORT'}  {path.name:34} {count:6} of {label['count']:<6}"
        f" {len(result.items) - count:5} held or unpriced, {len(missed)} samples missed, {seconds:.1f} s"
        + (f", with price = {answer!r}" if answer else "")
    )
    return is_right


def speed():
    lines = (
        f"A-{n:06};Hex bolt M{n % 24} x {n};4006381333931;{n % 900 + 1},{n % 100:02};{n % 50};Stk\n"
        for n in range(ROWS)
    )
    body = ("Art.-Nr.;Bezeichnung;EAN;Preis netto EUR;Bestand;ME\n" + "".join(lines)).encode()
    started = time.process_time()
    entries = list(read_list(Page(body, "prices.csv"), Recipe(), ListRules()).entries)
    walked = time.process_time()
    accepted = sum(entry.read().outcome == "accepted" for entry in entries)
    read = time.process_time()
    print(f"{ROWS:,} rows: walked in {walked - started:.1f} s, {accepted:,} read in {read - walked:.1f} s")


def main(folder):
    labels = map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines())
    results = [score(folder / label["file"], label) for label in labels]
    print(f"{sum(results)} of {len(results)} files give every labelled item")
    speed()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
