"""Reads users' YAML and JSON into plain values, within stated limits."""

import io
import json
import math
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from mavevo.errors import InputError

type Document = dict[str, Any]
type Location = str | PathLike[str]

MAX_YAML_BYTES = 64 * 1024
MAX_JSON_BYTES = 10 * 1024 * 1024
MAX_JSON_VALUES = 300_000
MAX_JSON_COLLECTIONS = 70_000  # the fullest graph has 67,584 links
MAX_DEPTH = 16
MAX_KEYS = 10_000  # of one mapping
MAX_YAML_VALUES = 10_000  # counted after aliases are expanded

# Letter case matters only under these keys.
FREE_TEXT = frozenset({"title", "start_from", "provenance", "connection", "image_topic"})
# And at any depth: in keys that end so, when they hold text; and in all of `env_options`.
_PATH_KEYS = ("arena", "vehicle", "function", "callback", "env", "file")
# And in the settings of a task or an optimiser, because a plug-in's may be any text.
_SETTING_PATH = re.compile(
    r"(task|optimizer|stages\.[^.]+(\.(optimizer|practice|curriculum\.start))?)"
    r"\.(?!(name|task|sim|inherit|fitness|optimizer)$)[^.]+"
)


def read_yaml(path: Path, verbatim: bool = False) -> Any:
    """With `verbatim`, all keys and strings keep their letter case."""
    return parse_yaml(_read(path, MAX_YAML_BYTES), str(path), verbatim=verbatim)


def read_json(path: Path) -> Any:
    return parse_json(_read(path, MAX_JSON_BYTES), str(path))


def parse_json(text: bytes, source: str) -> Any:
    _check_length(text, MAX_JSON_BYTES, source)
    if text.count(b",") > MAX_JSON_VALUES:
        raise InputError(f"{source}: more than {MAX_JSON_VALUES:,} values")
    if text.count(b"[") + text.count(b"{") > MAX_JSON_COLLECTIONS:
        raise InputError(f"{source}: more than {MAX_JSON_COLLECTIONS:,} lists and mappings")
    try:
        return _tidy(json.loads(text, object_pairs_hook=_unique))
    except RecursionError:
        raise InputError(f"{source}: nested more than {MAX_DEPTH} levels deep") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def parse_yaml(text: bytes | str, source: str, key: str = "", verbatim: bool = False) -> Any:
    """`key` is where the value is to go, if it is not a whole document."""
    try:
        _check_size(YAML(typ="safe", pure=True).parse(text))
        value = YAML(typ="safe", pure=True).load(text)
        return _tidy(value, (key,) if key else (), verbatim or "env_options" in key.split("."))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{source}: {place}{cause}") from None
    # The loader reports a value that does not fit its tag, such as `!!bool 3`, with any of these.
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError) as error:
        raise InputError(f"{source}: {error}") from None


def read_text(path: Path, max_bytes: int) -> str:
    """Read UTF-8 with or without a byte order mark. Other bytes become U+FFFD."""
    return _read(path, max_bytes).decode("utf-8-sig", errors="replace")


def as_yaml(document: Document | list[Document]) -> str:
    yaml = YAML(pure=True)
    yaml.default_flow_style = None
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue()


def tidy(value: Any, source: str, key: str = "") -> Any:
    """Values from Python, as if they had been read from a file, under `key` if that is given."""
    try:
        return _tidy(value, (key,) if key else ())
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    _check_length(content, limit, str(path))
    return content


def _check_length(content: bytes, limit: int, source: str) -> None:
    if len(content) > limit:
        raise InputError(f"{source}: larger than the limit of {limit // 1024} KiB")


def _check_size(stream: Iterable[events.Event]) -> None:
    """Measures a document before it is built, since a few aliases can describe a vast one."""
    total = 0
    anchored: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in stream:
        if isinstance(event, events.CollectionEndEvent):
            anchor, before = unclosed.pop()
            anchored[anchor] = total - before
        elif isinstance(event, events.CollectionStartEvent):
            unclosed.append((event.anchor, total))
            anchored[event.anchor] = MAX_YAML_VALUES  # an alias inside its own anchor never ends
            total += 1
        elif isinstance(event, events.AliasEvent):
            total += anchored.get(event.anchor, 1)
        elif isinstance(event, events.ScalarEvent):
            total += 1
        if len(unclosed) > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
        if total > MAX_YAML_VALUES:
            raise ValueError(f"more than {MAX_YAML_VALUES:,} values, counting aliases in full")


def _unique(pairs: Iterable[tuple[str, Any]], path: tuple[str, ...] = ()) -> Document:
    mapping: Document = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{'.'.join((*path, key))}: given twice")
        mapping[key] = value
    return mapping


def _tidy(value: Any, path: tuple[str, ...] = (), verbatim: bool = False) -> Any:
    """Lower case, lists for tuples and finite numbers only."""
    if len(path) > MAX_DEPTH:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        value = value.tolist()
    if isinstance(value, dict):
        if len(value) > MAX_KEYS:
            raise ValueError(f"{'.'.join(path)}: more than {MAX_KEYS:,} keys".lstrip(": "))
        keys = (str(key) if verbatim else str(key).lower() for key in value)
        items = _unique(zip(keys, value.values(), strict=True), path)
        return {
            key: _tidy(
                item,
                (*path, key),
                verbatim or "env_options" in key.split(".") or (not path and key in FREE_TEXT),
            )
            for key, item in items.items()
        }
    if isinstance(value, list | tuple | range):
        return [_tidy(item, (*path, str(index)), verbatim) for index, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{'.'.join(path)}: {value} is not a finite number".lstrip(": "))
    if isinstance(value, int) and abs(value) >= 2**64:
        raise ValueError(f"{'.'.join(path)}: the number is too large".lstrip(": "))
    if value is None or isinstance(value, bool | int | float):
        return value
    text = str(value)
    text.encode()  # refuses half a surrogate pair now, not when a report is written
    keeps_case = path and (path[-1].endswith(_PATH_KEYS) or _SETTING_PATH.fullmatch(".".join(path)))
    return text if verbatim or keeps_case else text.lower()
