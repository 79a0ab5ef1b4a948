"""Accuracy and CPU time of product extraction on labelled pages and price strings.

    python -m benchmarks.accuracy DATA PEER_PYTHON [--release DIR] [--misses]

DATA holds data/pages and data/price-strings. PEER_PYTHON has extruct and price-parser. DIR is a checkout of
another release, to measure beside this one. Misses are listed only for the sites that are not set aside.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.pages import is_set_aside, labelled_pages, product_pages, site_of
from sitefacts.values.currencies import currency_code
from sitefacts.values.money import find_amounts, same_amount

SOLD_OUT = {"out_of_stock", "discontinued"}
FREE = {"free", "gratis", "gratuit", "kostenlos", "бесплатно", "無料", "免费"}
TIMED_PASSES = 3


class Answer(NamedTuple):
    accepted: bool
    data: dict


def run(python, module, path, pages):
    """The answers, and the CPU seconds of a second pass."""
    sent = pickle.dumps([(body, label["url"]) for label, body in pages])
    environment = os.environ | ({"PYTHONPATH": str(path)} if path else {})
    output = subprocess.check_output([python, "-m", f"benchmarks.{module}"], input=sent, env=environment)
    answers, spent = pickle.loads(output)
    return [Answer(*each) for each in answers], spent


def judgements(label, answer):
    """For each measure that the page is labelled for: what was given, and what would be right."""
    if "price" in label:
        price, low = answer.data.get("price"), answer.data.get("price_low")
        if price is None and is_right("price", low, label["price"]):
            price = low  # the labels give a range's lower end as its price
        yield "price", price, label["price"]
        yield "accepted price", price if answer.accepted else None, label["price"]
    if "currency" in label:
        yield "currency", answer.data.get("currency"), [label["currency"]]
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
        return f"{part / whole:.3f} ({part}/{whole})" if whole else "-"

    return {
        "Price F1": f1("price"),
        "Accepted prices: precision": share(right["accepted price"], given["accepted price"]),
        "Accepted prices: recall": share(right["accepted price"], labelled["accepted price"]),
        "Currency: precision": share(right["currency"], given["currency"]),
        "Currency: recall": share(right["currency"], labelled["currency"]),
        "SKU F1": f1("sku"),
        "Sold-out F1": f1("sold out"),
        "Other pages accepted": share(sum(others), len(others)),
    }


def report_pages(data, systems, list_misses):
    pages = labelled_pages(data)
    labels = [label for label, _ in pages]
    known = {
        site_of(label["url"]) for label in labels if "page_type" not in label and not is_set_aside(label)
    }
    answered = {name: list(zip(labels, read(pages)[0], strict=True)) for name, read in systems.items()}
    parts = {
        "Set aside": lambda label: is_set_aside(label) and site_of(label["url"]) not in known,
        "Tuned on": lambda label: not is_set_aside(label),
    }
    for title, belongs in parts.items():
        own = {name: [each for each in answers if belongs(each[0])] for name, answers in answered.items()}
        columns = {name: figures(answers) for name, answers in own.items()}
        print(f"{title:28}" + "".join(f"{name:22}" for name in columns))
        for measure in columns["sitefacts"]:
            print(f"{measure:28}" + "".join(f"{column[measure]:22}" for column in columns.values()))
    if list_misses:
        print(*misses(own["sitefacts"]), sep="\n")
    # The passes take turns, so that a busy machine slows all alike.
    products = product_pages(data)
    passes = [{name: read(products)[1] for name, read in systems.items()} for _ in range(TIMED_PASSES)]
    times = (min(each[name] for each in passes) * 1000 / len(products) for name in systems)
    print(f"{'CPU ms for a product page':28}" + "".join(f"{each:<22.2f}" for each in times))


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
    parser.add_argument("--release", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the wrong answers")
    arguments = parser.parse_args()
    systems = {
        "sitefacts": partial(run, sys.executable, "own_extraction", None),
        "extruct, price-parser": partial(run, arguments.peer_python, "peer_extraction", None),
    }
    if arguments.release:
        systems["release"] = partial(
            run, sys.executable, "own_extraction", arguments.release / "layers" / "core"
        )
    report_pages(arguments.data, systems, arguments.misses)
    report_price_strings(arguments.data / "data" / "price-strings" / "prices.jsonl")


if __name__ == "__main__":
    main()
