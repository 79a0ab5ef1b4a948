import io

import pytest

from sitefacts import BadInput, open_dataset
from tests.pipeline.review.doubtful import mismatch, serve

WRONG = {
    "open_dataset(7)": "name must be text",
    "open_dataset(store=7)": "store must be a path",
    "dataset.records(status='good')": "status must be one of fresh, stale, missing, removed, not 'good'",
    "dataset.records(labels='a=b')": "labels must be a dictionary",
    "dataset.records(labels={'rank': 1})": "The label rank must be text",
    "dataset.records(in_review='yes')": "in_review must be one of",
    "dataset.records(host=['a'])": "host must be text",
    "dataset.records().page(0)": "size must be a whole number from 1",
    "dataset.records().page(after=2)": "after must be text",
    "dataset.records().page(after='a' * 2000)": "after must be the cursor of a page",
    "dataset.records().page(after='a', before='b')": "after or before, not both",
    "dataset.record('nobody')": "no source 'nobody'",
    "dataset.history(7)": "id must be text",
    "dataset.remove([7])": "ids must be text",
    "dataset.changes(since=7)": "since must be text",
    "dataset.find_run('none')": "has no run none",
    "dataset.find_run().wait('1')": "timeout must be a number",
    "dataset.run(refresh=True, progress=True)": "progress must be a function",
    "dataset.export(io.StringIO())": "open for bytes",
    "dataset.export('out.jsonl', rows='history')": "rows must be one of records, observations, chunks",
    "dataset.extract('shop.example/a')": "must start with http",
    "dataset.check('nowhere')": "holds no cases",
    "dataset.review.items('g-none')": "Nothing in review is in the group 'g-none'",
    "dataset.review.accept()": "Name a source or a group",
    "dataset.review.accept([7])": "must be an id, an item or a group",
    "dataset.review.accept(dataset.record('a'))": "must be an id, an item or a group",
    "dataset.review.accept('a', pick=1.5)": "pick must be a method",
    "dataset.review.accept('a', values='price=1')": "values must be a dictionary",
    "dataset.review.accept('a', values={'price': object()})": "The value of price",
    "dataset.review.accept('a', locale='de')": "remember=True",
    "dataset.review.accept('a', dryrun=True)": "not 'dryrun'",
    "dataset.review.accept('a', preview_limit=5)": "only to a dry run",
    "dataset.review.accept('a', seen='noon')": "'noon' is not a time",
    "dataset.review.accept('a', attempt='1')": "attempt must be a whole number",
    "dataset.review.accept('a', progress=True)": "progress must be a function",
    "dataset.review.reject('a', reason='ugly')": "reason must be one of not_usable",
    "dataset.review.forget('127.0.0.1')": "No rule is remembered",
    "dataset.review.forget('127.0.0.1', note='why')": "An option of forget must be one of dry_run",
    "dataset.monitors.plan(every_hours='6')": "every_hours must be a number",
    "dataset.readers.grant('bob')": "not the ARN",
}


def test_a_wrong_argument_is_named_and_changes_nothing(dataset, site):
    dataset.run([{"id": "a", "url": serve(site, a=mismatch())["a"]}])
    before = list(dataset.records()), dataset.find_run().id
    for call, message in WRONG.items():
        with pytest.raises(BadInput, match=message):
            eval(call, {"dataset": dataset, "open_dataset": open_dataset, "io": io})
    assert (list(dataset.records()), dataset.find_run().id) == before
    assert list(dataset.review.log()) == []
