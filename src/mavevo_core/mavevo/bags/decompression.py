"""Decompresses the parts of one bag file, with a limit on how far that file may expand."""

import io
from typing import IO, Any, override

from mavevo.extras import require_extra

MAX_RECORD_BYTES = 1 << 30  # of one chunk or message
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_RATIO = 1000
_BASE_ALLOWANCE_BYTES = 64 << 20
_BLOCK_BYTES = 1 << 16


class Decompressor:
    """Everything that it decompresses counts towards one limit, which follows from `file_size`."""

    def __init__(self, file_size: int) -> None:
        self._limit, self._total = _BASE_ALLOWANCE_BYTES + _MAX_RATIO * file_size, 0
        self._zstd = require_extra("zstandard", "bags").ZstdDecompressor
        self._record_context = self._zstd()

    def open_zstd(self, file: IO[bytes]) -> IO[bytes]:
        """Return a stream of the decompressed `file`. It ends early if `file` is truncated."""
        source = self._zstd().stream_reader(file, read_across_frames=True)
        return io.BufferedReader(_CountedStream(source, self))

    def decompress(self, data: bytes, compression: str) -> bytes:
        """Return one chunk or message. The size that its header declares is not trusted."""
        if compression == "zstd":
            source = self._record_context.stream_reader(data, read_across_frames=True)
        elif compression == "lz4":
            source = require_extra("lz4.frame", "bags").open(io.BytesIO(data))
        else:
            raise ValueError(f"the compression {compression!r} is not supported")
        output = io.BytesIO()
        while block := source.read(_BLOCK_BYTES):
            self.count_bytes(output.write(block))
            if output.tell() > MAX_RECORD_BYTES:
                raise ValueError(f"a record expands to more than {MAX_RECORD_BYTES:,} bytes")
        return output.getvalue()

    def count_bytes(self, byte_count: int) -> None:
        self._total += byte_count
        if self._total > self._limit:
            raise ValueError(f"it expands to more than its limit of {self._limit:,} bytes")


class _CountedStream(io.RawIOBase):
    def __init__(self, source: Any, decompressor: Decompressor) -> None:
        self._source, self._decompressor = source, decompressor

    @override
    def readable(self) -> bool:
        return True

    @override
    def readinto(self, buffer: Any) -> int:
        byte_count = int(self._source.readinto(buffer))
        self._decompressor.count_bytes(byte_count)
        return byte_count
