"""Reads the records of one file in either of rosbag2's storage formats, MCAP and SQLite.

Neither reader needs an index or `metadata.yaml`, which a killed writer does not leave.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from mavevo.bags.decompression import MAX_RECORD_BYTES, ZSTD_MAGIC, Decompressor
from mavevo.extras import require_extra
from mavevo.storage.atomic import naming

ZSTD_SUFFIX = ".zstd"


@dataclass(frozen=True, eq=False)
class Channel:
    topic: str
    type_name: str
    serialization: str
    definition_encoding: str = ""
    definition: bytes = b""


type Record = tuple[Channel, bytes | None]  # a message, or None where the channel is declared


class Format(NamedTuple):
    description: str
    magic: bytes
    read_records: Callable[[Path, Decompressor], Iterator[Record]]


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ZSTD_SUFFIX


def strip_compression_suffix(path: Path) -> Path:
    return path.with_suffix("") if is_compressed(path) else path


def get_format(path: Path) -> Format | None:
    return _FORMATS.get(strip_compression_suffix(path).suffix.lower())


def _open_stream(path: Path, decompressor: Decompressor, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(path.open("rb"))
    return decompressor.open_zstd(file) if is_compressed(path) else file


def _read_mcap(path: Path, decompressor: Decompressor) -> Iterator[Record]:
    reading, records = (require_extra(f"mcap.{n}", "bags") for n in ("stream_reader", "records"))
    schemas = {}
    channels: dict[int, Channel] = {}
    with ExitStack() as stack:
        reader = reading.StreamReader(
            _open_stream(path, decompressor, stack),
            emit_chunks=True,  # mcap would decompress them without a limit
            validate_crcs=True,
            record_size_limit=MAX_RECORD_BYTES,
        )
        for outer in reader.records:
            contents = [outer]
            if isinstance(outer, records.Chunk):
                data = outer.data
                if outer.compression:
                    data = decompressor.decompress(data, outer.compression)
                chunk = replace(outer, data=data, compression="")
                contents = reading.breakup_chunk(chunk, validate_crc=True)
            for record in contents:
                if isinstance(record, records.Message):
                    yield channels[record.channel_id], record.data
                elif isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel) and record.id not in channels:
                    channel = Channel(record.topic, "unknown", record.message_encoding)
                    if schema := schemas.get(record.schema_id):
                        channel = replace(
                            channel,
                            type_name=schema.name,
                            definition_encoding=schema.encoding,
                            definition=schema.data,
                        )
                    channels[record.id] = channel
                    yield channel, None


def _read_sqlite(path: Path, decompressor: Decompressor) -> Iterator[Record]:
    with ExitStack() as stack:
        database = stack.enter_context(closing(_connect(path, decompressor, stack)))
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        rows = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        tables = {name for (name,) in rows}
        if not {"topics", "messages"} <= tables:
            raise ValueError("it lacks rosbag2's tables `topics` and `messages`")
        definitions = {}
        if "message_definitions" in tables:  # since ROS 2 Iron
            rows = database.execute(
                "SELECT topic_type, encoding, CAST(encoded_message_definition AS BLOB) "
                "FROM message_definitions"
            )
            definitions = {type_name: definition for type_name, *definition in rows}
        channels = {}
        rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
        for number, *names in rows:
            topic, type_name, serialization = map(str, names)
            definition = definitions.get(type_name, ())
            channels[number] = Channel(topic, type_name, serialization, *definition)
            yield channels[number], None
        for number, data in database.execute("SELECT topic_id, data FROM messages ORDER BY id"):
            yield channels[number], data


def _connect(path: Path, decompressor: Decompressor, stack: ExitStack) -> sqlite3.Connection:
    """Never write to the bag. A temporary copy is used to decompress it, or to recover it."""
    candidates = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
    logs = [log for log in candidates if log.is_file()]  # which a killed writer leaves
    if not (logs or is_compressed(path)):
        return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
    directory = Path(stack.enter_context(TemporaryDirectory(prefix="mavevo-")))
    for source in path, *logs:
        stream = _open_stream(source, decompressor, stack)
        with naming(directory / source.name), (directory / source.name).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    return sqlite3.connect(directory / path.name)


def find_header_error(path: Path, storage: Format) -> str | None:
    """Return why `path` does not begin as its name says. A truncated header is no error."""
    description, magic = ("a zstd", ZSTD_MAGIC) if is_compressed(path) else storage[:2]
    with path.open("rb") as file:
        return None if magic.startswith(file.read(len(magic))) else f"is not {description} file"


_FORMATS = {
    ".mcap": Format("an MCAP", b"\x89MCAP0\r\n", _read_mcap),
    ".db3": Format("an SQLite", b"SQLite format 3\0", _read_sqlite),
}
