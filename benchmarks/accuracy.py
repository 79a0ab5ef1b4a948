"""Accuracy and CPU time of product extraction on labelled pages and price strings.

    python -m benchmarks.accuracy DATA PEER_PYTHON [--misses]

DATA holds data/pages and data/price-strings. PEER_PYTHON has extruct and price-parser.
"""

import argparse
import gzip
import json
import pickle
import subprocess
import time
from collections import Counter
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import NamedTuple

import sitefacts
from benchmarks.pages import product_pages
from sitefacts.values.currencies import currency_code
from sitefacts.values.money import find_amounts, same_amount

SOLD_OUT = {"out_of_stock", "discontinued"}
FREE = {"free", "gratis", "gratuit", "kostenlos", "бесплатно", "無料", "免费"}
TIMED_PASSES = 3


class Answer(NamedTuple):
    accepted: bool
    data: dict


def ours(pages):
    """The answers, and the CPU seconds that they took."""
    started = time.process_time()
    results = [sitefacts.extract(body, label["url"]) for label, body in pages]
    spent = time.process_time() - started
    return [Answer(result.outcome == "accepted", result.data or {}) for result in results], spent


def peer(python, pages):
    sent = pickle.dumps([(body, label["url"]) for label, body in pages])
    output = subprocess.check_output([python, "-m", "benchmarks.peer_extraction"], input=sent)
    answers, spent = pickle.loads(output)
    return [Answer(*each) for each in answers], spent


def other_pages(data):
    folder = data / "data" / "pages"
    labels = [json.loads(line) for line in (folder / "labels.jsonl").read_bytes().splitlines()]
    others = (label for label in labels if "page_type" in label)
    return [(label, gzip.decompress((folder / label["page"]).read_bytes())) for label in others]


def judgements(label, answer):
    """For each measure that the page is labelled for: what was given, and what would be right."""
    if "price" in label:
        yield "price", answer.data.get("price"), label["price"]
        yield "accepted price", answer.data.get("price") if answer.accepted else None, label["price"]
    if "sku" in label:
        yield "sku", answer.data.get("sku"), label["sku"]
    if "sold_out" in label:
        yield "sold out", answer.data.get("availability") in SOLD_OUT or None, [True] * label["sold_out"]


def is_right(measure, given, wanted):
    return any(same_amount(given, each) if "price" in measure else given == each for each in wanted)


def figures(answered):
    """F1 counts every proposed value, held or accepted, as Zyte's benchmark does."""
    given, labelled, right = Counter(), Counter(), Counter()
    for label, answer in answered:
        for measure, value, wanted in judgements(label, answer):
            given[measure] += value is not None
            labelled[measure] += bool(wanted)
            right[measure] += is_right(measure, value, wanted)
    others = [answer.accepted for label, answer in answered if "page_type" in label]

    def f1(measure):
        return f"{2 * right[measure] / (given[measure] + labelled[measure]):.3f}"

    def share(part, whole):
        return f"{part / whole:.3f} ({part}/{whole})"

    return {
        "Price F1": f1("price"),
        "Accepted prices: precision": share(right["accepted price"], given["accepted price"]),
        "Accepted prices: recall": share(right["accepted price"], labelled["accepted price"]),
        "SKU F1": f1("sku"),
        "Sold-out F1": f1("sold out"),
        "Other pages accepted": share(sum(others), len(others)),
    }


def report_pages(data, peer_python, list_misses):
    products = product_pages(data)
    pages = products + other_pages(data)
    labels = [label for label, _ in pages]
    systems = {"sitefacts": ours, "extruct, price-parser": partial(peer, peer_python)}
    answered = {name: list(zip(labels, run(pages)[0], strict=True)) for name, run in systems.items()}
    if list_misses:
        print(*misses(answered["sitefacts"]), sep="\n")
    columns = {name: figures(answers) for name, answers in answered.items()}
    # The passes take turns, so that a busy machine slows both alike.
    passes = [{name: run(products)[1] for name, run in systems.items()} for _ in range(TIMED_PASSES)]
    for name, column in columns.items():
        column["CPU for a product page"] = (
            f"{min(each[name] for each in passes) * 1000 / len(products):.1f} ms"
        )
    print(f"{'':28}" + "".join(f"{name:22}" for name in columns))
    for measure in columns["sitefacts"]:
        print(f"{measure:28}" + "".join(f"{column[measure]:22}" for column in columns.values()))


def misses(answered):
    for label, answer in answered:
        if "page_type" in label and answer.accepted:
            yield f"{label['page']}: accepted, but it is a {label['page_type']} page"
        for measure, value, wanted in judgements(label, answer):
            if (wanted or value is not None) and not is_right(measure, value, wanted):
                yield f"{label['page']}: {measure} {value}, wanted {wanted}"


def read_amount(text, locale, currency):
    """The first amount with a currency sign, or else the first of all. The labels count "Free" as nought."""
    if text.strip(" !").lower() in FREE:
        return Decimal(0)
    amounts = [a for a in find_amounts(text, locale, currency) if not text[a.end :].lstrip().startswith("%")]
    return next((amount.value for amount in sorted(amounts, key=lambda amount: not amount.sign)), None)


def report_price_strings(path):
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]

    def is_read(row):
        locale = {".": "en", ",": "de"}.get(row.get("decimal_separator"))
        amount = read_amount(row["price_raw"] or "", locale, currency_code(row["currency_hint"]))
        return amount == (None if row["amount"] is None else Decimal(row["amount"]))

    # Some strings hold no digit and yet are labelled with an amount.
    fair = [row for row in rows if row["amount"] is None or any(map(str.isdecimal, row["price_raw"]))]
    for name, listed in (("all", rows), ("without those that lack their amount's digits", fair)):
        right = sum(map(is_read, listed))
        print(f"Price strings, {name}: {right / len(listed):.3f} ({right}/{len(listed)})")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("peer_python")
    parser.add_argument("--misses", action="store_true", help="list the wrong answers")
    arguments = parser.parse_args()
    report_pages(arguments.data, arguments.peer_python, arguments.misses)
    report_price_strings(arguments.data / "data" / "price-strings" / "prices.jsonl")


if __name__ == "__main__":
    main()
