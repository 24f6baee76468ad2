import ctypes
import os
import platform
import threading
import time
from functools import cache

# Each has glibc's number for the option, and its value. By default glibc makes up to eight heaps a core, and
# keeps an index writer's 1 MiB buffers in each. Mapping blocks of that size returns them when they are freed.
_OPTIONS = {
    "MALLOC_ARENA_MAX": (-8, 2),
    "MALLOC_MMAP_THRESHOLD_": (-3, 1_000_000),
    "MALLOC_TRIM_THRESHOLD_": (-1, 1_000_000),  # Nothing else shortens a heap other than the first.
}
_SECONDS_BETWEEN_TRIMS = 1


@cache
def return_freed_memory() -> None:
    """Call this before any threaded work, because glibc fixes its limit on heaps once it has nine."""
    if platform.libc_ver()[0] != "glibc":
        return
    glibc = ctypes.CDLL(None)
    for name, option in _OPTIONS.items():
        if name not in os.environ:
            glibc.mallopt(*option)
    threading.Thread(target=_keep_trimming, args=[glibc], name="trimming", daemon=True).start()


def _keep_trimming(glibc: ctypes.CDLL) -> None:
    """By itself glibc gives back only the end of a heap, and keeps every gap below a block that is in use."""
    while True:
        time.sleep(_SECONDS_BETWEEN_TRIMS)
        glibc.malloc_trim(ctypes.c_size_t(0))
