"""Tuning of the C allocator for tensor work."""

import ctypes
import mmap
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_PAGE, _RESERVE = mmap.PAGESIZE, 2**28 - 2**20


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel, only to fault it in again.

    The next stretch of the heap is also marked for huge pages, which take far fewer faults.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**28)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**29)
        libc.malloc.restype = ctypes.c_void_p
        if start := libc.malloc(_RESERVE):
            aligned = ctypes.c_void_p(start + -start % _PAGE)
            libc.madvise(aligned, _RESERVE - _PAGE, mmap.MADV_HUGEPAGE)
            libc.free(ctypes.c_void_p(start))
