"""Durability and failure checks for the MCAP file that a bag writer appends to."""

import ctypes
import errno
import os
import shutil
from pathlib import Path

from mavevo.storage.atomic import sync

_MAGIC = b"\x89MCAP0\r\n"  # the last bytes of a file that was closed, as well as the first
_MIN_FREE_BYTES = 1 << 20
_INDEX_FRACTION = 0.2  # of the file's size; closing it appends an index that is smaller than this


class BagFile:
    """`path` must exist. Its directory entry, and its directory's, are made durable at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._size, self._unwritten_bytes, self._last_errno = 0, 0, errno.EIO
        sync(path.parent)
        sync(path.parent.parent)

    def flush_stdio(self, message_bytes: int, max_held_bytes: int) -> None:
        """Flush a writer that uses C's stdio and ignores its errors, after each message.

        Raise OSError once more than `max_held_bytes` of messages have not grown the file.
        `fflush` covers every stream of the process, so its result alone may be another file's.
        """
        if self._libc.fflush(None):
            self._last_errno = ctypes.get_errno()
        size = self.path.stat().st_size
        self._unwritten_bytes = 0 if size > self._size else self._unwritten_bytes + message_bytes
        self._size = size
        if self._unwritten_bytes > max_held_bytes:
            cause = os.strerror(self._last_errno)
            raise OSError(self._last_errno, f"{self.path.name} has stopped growing: {cause}")

    def check_free_space(self) -> None:
        """Raise OSError while there is still room to close the file."""
        usage = shutil.disk_usage(self.path)
        # Some network file systems report a size of 0.
        if (
            usage.total
            and usage.free < _MIN_FREE_BYTES + _INDEX_FRACTION * self.path.stat().st_size
        ):
            raise OSError(errno.ENOSPC, f"the disk has only {usage.free:,} bytes free")

    def sync_closed_file(self) -> None:
        """Raise OSError if the writer lost the end of the file."""
        sync(self.path)
        with self.path.open("rb") as file:
            file.seek(max(len(_MAGIC), self.path.stat().st_size - len(_MAGIC)))
            if file.read() != _MAGIC:
                raise OSError(errno.EIO, f"{self.path.name} could not be written to its end")
