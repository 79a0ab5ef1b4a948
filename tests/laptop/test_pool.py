"""Closed pipes, as Windows reports them."""

import errno
import io
import subprocess
import sys
from unittest.mock import Mock

import pytest

from sitefacts.domain.errors import SitefactsError
from sitefacts.domain.sources import Ticket
from sitefacts.laptop.pool import Pool


def test_writing_to_a_dead_worker_process_is_no_error_of_its_own(local_rig, tmp_path, monkeypatch):
    closed = Mock(side_effect=OSError(errno.EINVAL, "Invalid argument"))
    dead = Mock(stdin=Mock(write=closed, close=closed), stdout=io.BytesIO())
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: dead)
    with Pool(local_rig.store, tmp_path) as pool:
        pool.start(1)
        pool.send([Ticket("shop", "a", "token", "shop.example")])
        with pytest.raises(SitefactsError, match="could not start"):
            pool.wait(60)


def test_a_command_whose_reader_has_gone_ends_without_a_traceback():
    program = (
        "import errno, sys; from unittest.mock import Mock; from sitefacts import __main__, cli;"
        "cli.main = Mock(side_effect=OSError(errno.EINVAL, 'Invalid argument'));"
        "sys.platform = 'win32'; __main__.main()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == ""
    assert done.returncode == 1
