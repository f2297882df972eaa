"""Streams a bag's messages, so that one whose writer was killed opens as far as it goes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mavevo.bags import storage
from mavevo.bags.decompression import ZSTD_MAGIC, Decompressor
from mavevo.documents import read_yaml
from mavevo.errors import InputError, RunError
from mavevo.extras import require_extra

type _Decoder = Callable[[bytes], Any]
type _Selector = Callable[[str, str], bool]


class Bag:
    """`counts`, `types` and `damage` fill as `messages` is read."""

    def __init__(self, path: Path) -> None:
        self._schema_class = require_extra("mcap.records", "bags").Schema
        self._decoder_factory = require_extra("mcap_ros2.decoder", "bags").DecoderFactory
        self.path, self._files = path, _list_files(path)
        self.counts: Counter[str] = Counter()
        self.types: dict[str, str] = {}
        self.damage = [f"{name} is missing" for name in _find_missing_files(path, self._files)]
        errors = {f: storage.find_header_error(f, form) for f, form in self._files.items()}
        for file, error in errors.items():
            if all(errors.values()):
                raise InputError(f"{file}: {error}")
            if error:  # a power cut can leave the last file of a split bag full of zeros
                self.damage.append(f"{file.name} {error}")
                del self._files[file]

    def messages(self, wanted: _Selector) -> Iterator[tuple[str, Any]]:
        """The topic and content of each whose topic and type are `wanted`, in the order written."""
        for path in self._files:
            try:
                yield from self._read_file(path, wanted)
            except (OSError, MemoryError, RunError):
                raise
            except Exception as error:  # the libraries have many ways to say "damaged"
                cause = str(error)[:200] or "it was not closed"
                self.damage.append(f"{path.name} is read only in part: {cause}")

    def _read_file(self, path: Path, wanted: _Selector) -> Iterator[tuple[str, Any]]:
        decompressor = Decompressor(path.stat().st_size)
        decoders: dict[storage.Channel, _Decoder | None] = {}
        for channel, data in self._files[path].read_records(path, decompressor):
            if data is None:
                self.types[channel.topic] = channel.type_name
                is_selected = wanted(channel.topic, channel.type_name)
                decoders[channel] = self._create_decoder(channel, path) if is_selected else None
                continue
            self.counts[channel.topic] += 1
            if decode := decoders[channel]:
                if data.startswith(ZSTD_MAGIC):  # CDR begins with a zero byte
                    data = decompressor.decompress(data, "zstd")
                yield channel.topic, decode(data)

    def _create_decoder(self, channel: storage.Channel, path: Path) -> _Decoder | None:
        schema = self._schema_class(
            id=1,
            name=channel.type_name,
            encoding=channel.definition_encoding,
            data=channel.definition,
        )
        decoder: _Decoder | None = self._decoder_factory().decoder_for(
            channel.serialization, schema
        )
        if decoder is None:
            self.damage.append(
                f"{path.name}: {channel.topic} is not decoded, which needs CDR "
                f"and the .msg definition of {channel.type_name}"
            )
        return decoder


def _list_files(path: Path) -> dict[Path, storage.Format]:
    """Return the storage files of the bag at `path`, in the order written."""
    if not path.exists():
        raise InputError(f"{path}: No such file or directory")
    # macOS puts a `._NAME` beside each file that it copies to a memory stick.
    found = set(path.glob("[!.]*")) if path.is_dir() else {path}
    # rosbag2 leaves both copies of a file if it is killed while compressing, or has played it.
    found -= {f for f in found if storage.is_compressed(f) and f.with_suffix("") in found}
    # It numbers the parts of a split bag, without leading zeros.
    ordered = sorted(found, key=lambda f: (list(map(int, re.findall("[0-9]+", f.name))), f))
    files = {f: form for f in ordered if (form := storage.get_format(f)) and f.is_file()}
    if not files:
        raise InputError(f"{path}: has no .mcap, .db3, .mcap.zstd or .db3.zstd file")
    return files


def _find_missing_files(path: Path, files: dict[Path, storage.Format]) -> list[str]:
    """Return the names that `metadata.yaml` lists and `files` lacks."""
    try:
        information = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"]
        listed = list(map(Path, information["relative_file_paths"]))
    except (InputError, OSError, KeyError, TypeError):  # the messages are readable without it
        return []
    present = {storage.strip_compression_suffix(file).name for file in files}
    return [f.name for f in listed if storage.strip_compression_suffix(f).name not in present]
