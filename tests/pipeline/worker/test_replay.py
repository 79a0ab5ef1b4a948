from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.worker import replay
from testkit.pages import product_page


def test_a_page_that_trips_the_reader_does_not_end_a_replay(rig, site, monkeypatch):
    def read(job, inputs, read=replay.read):
        if job.source.spec.id == "a":
            raise LookupError("unknown encoding")
        return read(job, inputs)

    site.serve("/p", product_page())
    rig.run({"a": site.url("/p"), "b": site.url("/p")})
    rig.configure(dataset={"fields": {"brand": "h1"}})
    monkeypatch.setattr(replay, "read", read)

    first, second = replay.Replay(rig.store, rig.name, saved_settings(rig.store, rig.name)).over()

    assert first.reason == "internal_error"
    assert rig.record("a")["status"] == "fresh"
    assert second.outcome == "changed"
