import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

FUNCTION = """
import tempfile
from sitefacts.aws.handlers.scratch import claim_scratch
claim_scratch()
print(tempfile.mkdtemp(), flush=True)
input()
"""


@contextmanager
def running_function(root):
    """Gives a temporary folder that it has made. It ends as Lambda would end it."""
    line, environment = [sys.executable, "-c", FUNCTION], os.environ | {"TMPDIR": str(root)}
    with subprocess.Popen(line, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Path(process.stdout.readline().decode().removesuffix("\n"))
        finally:
            process.kill()


def test_a_killed_functions_files_are_deleted_and_a_living_ones_kept(tmp_path):
    with running_function(tmp_path) as living:
        with running_function(tmp_path) as killed:
            pass
        assert killed.is_dir()
        with running_function(tmp_path):
            assert (living.is_dir(), killed.is_dir()) == (True, False)
