"""Random streams, named by what they are for, so that no result depends on the order of work."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np

from mavevo import _core
from mavevo.arrays import Keys


def stream(*name: str | int) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(name).encode(), digest_size=8).digest(), "big")


def as_keys(streams: Iterable[int]) -> Keys:
    return np.fromiter(streams, np.uint64)


def genome_keys(keys: Keys, genomes: int, shared: bool) -> Keys:
    """By [group, genome]. With `shared`, a group's genomes meet the same episodes."""
    return _core.substreams(keys[:, None], np.arange(genomes, dtype=np.uint64) * (not shared))
