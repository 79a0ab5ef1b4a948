import tempfile

import pytest

from testkit.cloud import moto_cloud


@pytest.fixture(params=[pytest.param("aws", marks=pytest.mark.aws)])
def cloud(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # which two of the handlers change
    with moto_cloud() as cloud:
        yield cloud
