"""A dataset that `add` made for documents, once a settings file names it."""

import pytest

from sitefacts import open_dataset
from sitefacts.pipeline.core.datasets import chosen_settings


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sitefacts.api.adding.can_search", lambda: False)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/leave.md").write_text("# Leave\n\nStaff get 25 days of holiday each year.\n")
    dataset = open_dataset(store=tmp_path / "store")
    dataset.add("docs")
    return dataset


def test_a_table_that_names_no_schema_leaves_it_one_of_documents(dataset, tmp_path):
    (tmp_path / "sitefacts.toml").write_text("[datasets.default]\nrefresh_every_hours = 6\n")
    assert open_dataset(store=tmp_path / "store").run(refresh=True).outcomes["unchanged"] == 1


def test_a_schema_that_a_table_names_ends_the_choice(dataset, tmp_path):
    (tmp_path / "sitefacts.toml").write_text('[datasets.default]\nschema = "product"\n')
    open_dataset(store=tmp_path / "store").run()
    (tmp_path / "sitefacts.toml").write_text("[datasets.default]\n")
    assert chosen_settings(dataset.store, "default", None).dataset.record_schema == "product"
