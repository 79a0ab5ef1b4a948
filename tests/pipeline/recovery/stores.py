"""A store with something of every kind in it, and ways to damage it."""

import msgspec

from sitefacts.pipeline.changes import changes, sequence_changes
from sitefacts.pipeline.core import records
from sitefacts.pipeline.core.deployment import silent
from sitefacts.pipeline.export.history import all_observations
from sitefacts.pipeline.recovery.verify import repair
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.explain import stored_page
from sitefacts.pipeline.reporting.reports import report_finished_runs
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.storage.protocols import ANYTHING, Delete
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch
from tests.pipeline.shops import FAST


class RigDeployment:
    """Stands for a laptop or a stack, and does its work in the rig."""

    kind = "store"

    def __init__(self, rig):
        self.rig = rig

    def carry_out(self, dataset, run_id, progress):
        self.rig.drain()
        self.publish(dataset, progress)

    def publish(self, dataset, progress=silent):
        report_finished_runs(self.rig.store, dataset)
        sequence_changes(self.rig.store, dataset)
        update_index(self.rig.store, dataset)


def repaired(rig):
    return repair(rig.store, RigDeployment(rig))


def parts(problems):
    return {problem.part for problem in problems}


def stock_shop(rig, site):
    """`a` changes price twice and shares its URL with `twin`. The others' names say what befalls them."""
    rig.configure(fetch=FAST, retry={"attempts": 1})
    urls = {name: site.url(f"/{name}") for name in ("a", "same", "held", "failing", "removed", "purged")}
    for name in urls:
        site.serve(f"/{name}", product_page("10.00", sku=name))
    site.serve("/moved", "", 301, {"Location": "/here"})
    site.serve("/here", product_page("10.00", sku="moved"))
    rig.run(urls | {"twin": urls["a"], "moved": site.url("/moved")})
    site.serve("/held", mismatch())
    site.serve("/failing", "<h1>Down for the night</h1>", 500)
    site.serve("/purged", product_page("11.00", sku="purged"))
    for price in ("11.00", "12.00"):
        site.serve("/a", product_page(price, sku="a"))
        rig.run(refresh=True)
        RigDeployment(rig).publish(rig.name)
    remove(rig.store, rig.name, ["removed"])
    remove(rig.store, rig.name, ["purged"], purge=True)
    return rig


def readings(store, dataset="default"):
    """All that a user can read of a dataset."""
    seen = list(all_observations(store, dataset, None))
    return {
        "records": list(records.records(store, dataset)),
        "observations": seen,
        "pages": [stored_page(store, dataset, row["id"], row["provenance"]["content_hash"]) for row in seen],
        "changes": sorted(line.change_id for line in changes(store, dataset)),
    }


def row_of(rows, name=None):
    """The named row of a partition, or else its last."""
    return max(
        (row for row in rows.table.dump(rows.pk) if name in (None, row.key.sk)), key=lambda row: row.key
    )


def lose(store, row):
    store.table.commit([Delete(row.key, ANYTHING)])


def garble(store, row):
    store.table.commit([msgspec.structs.replace(row, value=row.value[: len(row.value) // 2] + b"\xc1")])


def edit(store, row, old, new):
    assert old in row.value
    store.table.commit([msgspec.structs.replace(row, value=row.value.replace(old, new))])


BLOB_DAMAGE = {
    "lost": lambda blobs, key: blobs.delete(key),
    "empty": lambda blobs, key: blobs.put(key, b""),
    "cut": lambda blobs, key: blobs.put(key, blobs.get(key)[:-12]),
}


def blobs_with(store, part, prefix="evidence/"):
    return [blob.key for blob in store.blobs.list(prefix) if part in blob.key]
