"""Two ways to write a rosbag2 MCAP folder, with little held back from the disk in either."""

import os
import re
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from ament_index_python import get_package_share_path

from mavevo.documents import as_yaml
from mavevo.extras import require_extra
from mavevo.storage.atomic import sync, write_atomically
from mavevo_ros.bag_file import BagFile

_METADATA_VERSION = 9  # Jazzy's
_CHUNK_BYTES = 1024  # rosbag2 holds back less than this, until it has a whole chunk


class BagWriter(Protocol):
    def __init__(self, folder: Path, kinds: dict[str, Any]) -> None:
        """Makes the folder, for these message classes by topic."""

    def write(self, topic: str, data: bytes, nanoseconds: int) -> None: ...

    def flush(self) -> None:
        """Sync the messages to the disk. Raise OSError if the disk is nearly full."""

    def close(self) -> None:
        """Write the index and `metadata.yaml`, and sync both."""


def bag_writer() -> type[BagWriter]:
    if find_spec("rosbag2_py"):
        return Rosbag2Writer
    require_extra("mcap.writer", "bags")
    return McapWriter


def _type_name(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Rosbag2Writer:
    """rosbag2 has no flush, never syncs, and ignores write errors, so `BagFile` adds those."""

    def __init__(self, folder: Path, kinds: dict[str, Any]) -> None:
        import rosbag2_py

        self._writer = rosbag2_py.SequentialWriter()
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as settings:
            settings.write(f"chunkSize: {_CHUNK_BYTES}\ncompression: None\nnoChunkCRC: false\n")
            settings.flush()
            options = rosbag2_py.StorageOptions(
                str(folder), "mcap", max_cache_size=0, storage_config_uri=settings.name
            )
            self._writer.open(options, rosbag2_py.ConverterOptions("cdr", "cdr"))
        (path,) = folder.glob("*.mcap")
        self._bag_file = BagFile(path)
        for number, (topic, kind) in enumerate(kinds.items()):
            self._writer.create_topic(
                rosbag2_py.TopicMetadata(number, topic, _type_name(kind), "cdr")
            )

    def write(self, topic: str, data: bytes, nanoseconds: int) -> None:
        self._writer.write(topic, data, nanoseconds)
        self._bag_file.flush_stdio(len(data), _CHUNK_BYTES)

    def flush(self) -> None:
        sync(self._bag_file.path)
        self._bag_file.check_free_space()

    def close(self) -> None:
        self._writer.close()
        self._bag_file.sync_closed_file()
        sync(self._bag_file.path.with_name("metadata.yaml"))
        sync(self._bag_file.path.parent)


class McapWriter:
    def __init__(self, folder: Path, kinds: dict[str, Any]) -> None:
        from mcap.writer import CompressionType, Writer

        folder.mkdir()
        self._path, self._kinds = folder / f"{folder.name}_0.mcap", kinds
        self._file = self._path.open("xb")
        self._bag_file = BagFile(self._path)
        self._writer: Any = Writer(self._file, compression=CompressionType.NONE)
        self._writer.start(profile="ros2")
        self._counts: Counter[str] = Counter()
        self._first, self._last = 2**63, 0
        schemas = {
            name: self._writer.register_schema(name, "ros2msg", definition(name).encode())
            for name in dict.fromkeys(map(_type_name, kinds.values()))
        }
        self._channels = {
            topic: self._writer.register_channel(topic, "cdr", schemas[_type_name(kind)])
            for topic, kind in kinds.items()
        }

    def write(self, topic: str, data: bytes, nanoseconds: int) -> None:
        self._writer.add_message(self._channels[topic], nanoseconds, data, nanoseconds)
        self._counts[topic] += 1
        self._first, self._last = min(self._first, nanoseconds), max(self._last, nanoseconds)

    def flush(self) -> None:
        self._writer.flush()
        os.fdatasync(self._file.fileno())  # vehicles lose power
        self._bag_file.check_free_space()

    def close(self) -> None:
        with self._file:
            self._writer.finish()
        self._bag_file.sync_closed_file()
        first = min(self._first, self._last)

        def span() -> dict[str, Any]:  # a new one each time, or YAML would make an alias of it
            return {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": self._last - first},
                "message_count": self._counts.total(),
            }

        listed = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": _type_name(kind),
                    "serialization_format": "cdr",
                    "offered_qos_profiles": [],
                    "type_description_hash": "",
                },
                "message_count": self._counts[topic],
            }
            for topic, kind in self._kinds.items()
        ]
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **span(),
            "topics_with_message_count": listed,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **span()}],
            "custom_data": {},
            "ros_distro": os.environ.get("ROS_DISTRO", "jazzy"),
        }
        text = as_yaml({"rosbag2_bagfile_information": information})
        write_atomically(self._path.with_name("metadata.yaml"), text.encode())


def definition(type_name: str) -> str:
    """A message's .msg text, followed by that of each message inside it."""
    names = [type_name.replace("/msg/", "/")]
    parts: list[str] = []
    for name in names:
        package, _, short = name.partition("/")
        text = (get_package_share_path(package) / "msg" / f"{short}.msg").read_text()
        parts.append(f"{'=' * 80}\nMSG: {name}\n{text}" if parts else text)
        for field in re.findall(r"^ *((?:\w+/)?[A-Z]\w*)\S* +\w", text, re.MULTILINE):
            if (inner := field if "/" in field else f"{package}/{field}") not in names:
                names.append(inner)
    return "\n".join(parts)
