"""Keeping a large study's reads from holding on to memory that they have freed."""

import ctypes
import platform
from functools import cache

_M_MMAP_THRESHOLD = -3  # in glibc's malloc.h


@cache
def keep_large_arrays_off_the_heap() -> None:
    """Once glibc has seen one freed, it puts arrays of up to 32 MB on its heap, where each leaves a gap."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1 << 20)
