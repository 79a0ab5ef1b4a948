"""Starting the child processes that read pages, for a run or a replay."""

import os
import subprocess
import sys
from pathlib import Path

# Otherwise glibc keeps a heap for each thread, each as large as its largest page needed, and asks the
# kernel anew for the memory of every large page.
_ALLOCATOR = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(32 * 2**20),
}


def usable_cores() -> list[int]:
    return list(os.sched_getaffinity(0) if sys.platform == "linux" else range(os.cpu_count() or 1))


def start_child(module: str, *arguments: str | Path) -> subprocess.Popen[bytes]:
    """With pipes for its standard input and output."""
    return subprocess.Popen(
        # -P keeps a file in the working directory from standing in for a module.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_ALLOCATOR | dict(os.environ),
        start_new_session=True,  # Ctrl-C is the command's to handle
    )
