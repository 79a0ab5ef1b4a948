"""Learn the weights of the second opinion on a page's amounts.

    uv run --group train python -m training.amounts DATA

DATA holds data/pages. The sites that are set aside take no part; the project's misleading pages do. The same
pages and the same extractor give the same weights, so run it after any change to the signs or the roles.
"""

import argparse
import json
import tomllib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.pages import is_set_aside, product_pages, site_of
from sitefacts.extraction.product import second_opinion
from sitefacts.extraction.product.reader import ProductReader
from sitefacts.html.page import Page
from sitefacts.settings.rules import Rules
from sitefacts.values.money import same_amount

CASES = Path(__file__).parents[1] / "tests/extraction/product/cases"
FOLDS = 5
DAY = "2027-01-01"  # on which every page counts as read, so that the weights do not depend on the clock


class Labelled(NamedTuple):
    site: str
    page: Page
    prices: list[str]  # those that count as right


class Example(NamedTuple):
    site: str
    signs: set[str]
    is_price: bool


def real_pages(data: Path) -> Iterator[Labelled]:
    for label, body in product_pages(data):
        if "price" in label and not is_set_aside(label):
            site, page = site_of(label["url"]), Page(body, label["url"], day=DAY)
            yield Labelled(site, page, label["price"])
            if page.markup:
                yield Labelled(site, without_markup(page), label["price"])


def without_markup(page: Page) -> Page:
    """Most pages declare their price, and most doubts are on those that do not."""
    bare = Page(page.body, page.url, day=page.day)
    bare.document, bare.markup, bare.scripts = page.document, [], {}
    return bare


def written_cases() -> Iterator[Labelled]:
    for path in sorted(CASES.glob("*.toml")):
        for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]:
            page = Page(case["html"].encode(case.get("encoding", "utf-8")), case["url"], day=DAY)
            if price := case.get("data", {}).get("price"):
                yield Labelled(case["name"], page, [price])
            elif "price" in case.get("null", ()):
                yield Labelled(case["name"], page, [])


def examples(pages: Iterable[Labelled]) -> Iterator[Example]:
    """A label gives a value and no place. Where a payable amount has that value, its repeats are left out."""
    for site, page, prices in pages:
        opinion = ProductReader(page, Rules(), None, None).pricing().doubts.opinion
        found = [
            Example(site, opinion.signs(each), any(same_amount(each.value, price) for price in prices))
            for each in opinion.mentions
        ]
        is_placed = any(each.is_price and "payable" in each.signs for each in found)
        yield from (each for each in found if "payable" in each.signs or not (is_placed and each.is_price))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    found = list(examples(chain(real_pages(parser.parse_args().data), written_cases())))
    columns, model = DictVectorizer(sparse=False), LogisticRegression(max_iter=5000, tol=1e-8)
    signs = columns.fit_transform([dict.fromkeys(each.signs, 1) for each in found])
    truth, sites = [each.is_price for each in found], [each.site for each in found]
    said = cross_val_predict(model, signs, truth, groups=sites, cv=GroupKFold(FOLDS))
    print(f"Without their own site, {sum(said != truth)} of {len(found)} amounts are judged wrongly.")
    model.fit(signs, truth)
    names, values = [second_opinion.BIAS, *columns.feature_names_], [*model.intercept_, *model.coef_[0]]
    weights = {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}
    path = Path(second_opinion.__file__).with_name(second_opinion.WEIGHTS_FILE)
    path.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
