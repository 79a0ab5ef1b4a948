"""Accuracy and CPU time of reading labelled category pages, averaged over hosts.

    python -m benchmarks.categories DATA [--set-aside] [--misses]

DATA holds data/lists. A third of its sites are set aside from tuning, and are read only with --set-aside.
"""

import argparse
import gzip
import json
import re
import time
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from urllib.parse import parse_qsl, unquote, urlsplit

import sitefacts
from benchmarks.pages import is_set_aside

F1, PRECISION, RECALL = "item F1", "accepted price precision", "accepted price recall"
NEXT, CPU = "next page", "CPU ms a page"


def path_of(url):
    """A URL's host and path, without www and a collection's prefix."""
    if not url:
        return None
    parts = urlsplit(url)
    path = re.sub(r"/collections/[^/]+(?=/products/)", "", unquote(parts.path))
    return parts.netloc.lower().removeprefix("www.") + path.rstrip("/")


def address_of(url):
    query = [pair for pair in parse_qsl(urlsplit(url or "").query) if pair[0] != "srsltid"]
    return (path_of(url), *sorted(query)) if url else None


def name_of(item):
    return " ".join(re.findall(r"\w+", (item.get("name") or "").casefold())) or None


def price_of(item):
    """A lowest price is another claim than a price of the same amount."""
    stated = (field for field in ("price", "price_low") if item.get(field) is not None)
    return next(((field, Decimal(str(item[field]))) for field in stated), None)


def pair_up(found, labelled):
    """The index of each found item's label. The surest likeness pairs first."""
    likenesses = (
        lambda item: address_of(item.get("url")),
        lambda item: (path_of(item.get("url")), name_of(item)),
        lambda item: path_of(item.get("url")),
        name_of,
    )
    pairs = {}
    for likeness in likenesses:
        free, taken = defaultdict(list), set(pairs.values())
        for at, label in enumerate(labelled):
            if at not in taken:
                free[likeness(label)].append(at)
        for at, item in enumerate(found):
            if at not in pairs and (alike := free[likeness(item)]):
                pairs[at] = alike.pop(0)
    return pairs


def score(label, listed):
    """A page's figures and its misses. Items that the label leaves unjudged count neither way."""
    wanted, found = label["items"], [item.data or {} for item in listed.items]
    pairs = pair_up(found, wanted + label.get("unjudged", []))
    judged = [at for at in range(len(found)) if pairs.get(at, 0) < len(wanted)]
    matched = {pairs[at] for at in judged if at in pairs}
    misses = [f"missed {item['name']!r}" for at, item in enumerate(wanted) if at not in matched]
    misses += [f"extra {found[at].get('name')!r}" for at in judged if at not in pairs]
    verdicts = []
    for at in judged:
        if listed.items[at].outcome == "accepted" and (price := price_of(found[at])):
            truth = wanted[pairs[at]] if at in pairs else {}
            verdicts.append(price in (price_of(truth), price_of({"price": truth.get("price_also")})))
            misses += [] if verdicts[-1] else [f"{found[at]['name']!r} has {price}, not {price_of(truth)}"]
    is_next = address_of(listed.next) in map(address_of, [label["next"], *label.get("next_also", [])])
    misses += [] if is_next else [f"next is {listed.next}, not {label['next']}"]
    figures = {
        F1: 2 * len(matched) / (len(judged) + len(wanted)),
        RECALL: sum(verdicts) / sum(price_of(item) is not None for item in wanted),
        NEXT: float(is_next),
    }
    return figures | ({PRECISION: fmean(verdicts)} if verdicts else {}), misses


def measure(folder, labels, show_misses):
    by_host = {figure: defaultdict(list) for figure in (F1, PRECISION, RECALL, NEXT, CPU)}
    for label in labels:
        body = gzip.decompress((folder / label["page"]).read_bytes())
        started = time.process_time()
        listed = sitefacts.extract_list(body, label["url"])
        spent = time.process_time() - started
        figures, misses = score(label, listed)
        for figure, value in (figures | {CPU: spent * 1000}).items():
            by_host[figure][urlsplit(label["url"]).netloc].append(value)
        for miss in misses if show_misses else ():
            print(f"{label['page']}: {miss}")
    return {figure: fmean(map(fmean, hosts.values())) if hosts else 0 for figure, hosts in by_host.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set-aside", action="store_true")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    folder = options.data / "data" / "lists"
    labels = [json.loads(line) for line in (folder / "labels.jsonl").read_bytes().splitlines()]
    sets = {"tuned on": [label for label in labels if not is_set_aside(label)]}
    if options.set_aside:
        sets["set aside"] = [label for label in labels if is_set_aside(label)]
    columns = [measure(folder, each, options.misses) for each in sets.values()]
    print(" " * 26, *(f"{name} ({len(each)})".rjust(15) for name, each in sets.items()))
    for figure in columns[0]:
        print(f"{figure:26}", *(f"{column[figure]:15.3f}" for column in columns))


if __name__ == "__main__":
    main()
