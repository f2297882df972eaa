"""`--set key=value`: changes to a study file's values, by dotted path."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from mavevo.documents import FREE_TEXT, MAX_DEPTH, Document, parse_yaml, tidy
from mavevo.errors import InputError
from mavevo.forage.arena import Arena
from mavevo.settings import Place, choose

type Overrides = Sequence[str] | Mapping[str, Any]


def apply_overrides(document: Document, overrides: Overrides, prefix: str = "") -> Document:
    """A changed copy. A `*` in a path stands for every key at that level."""
    for key, value in parse_overrides(overrides, prefix):
        if key.count(".") >= MAX_DEPTH:
            raise InputError(f"--set {key[:40]}: nested more than {MAX_DEPTH} levels deep")
        document = _with(document, key.split("."), value, Place(f"--set {key}"))
    return document


def parse_overrides(overrides: Overrides, prefix: str = "") -> list[tuple[str, Any]]:
    """Return each dotted key and its value. With `prefix` "task.", they are a task's settings."""
    if isinstance(overrides, Mapping):
        return [
            (_fold_key(key), value)
            for key, raw_value in overrides.items()
            for value in tidy({prefix + key: raw_value}, "overrides").values()
        ]
    texts = [overrides] if isinstance(overrides, str) else overrides
    return [_parse(text, prefix) for text in texts]


def _fold_key(key: str) -> str:
    """Return `key` in lower case, except for the keyword arguments under `env_options`."""
    head, separator, argument = re.split(r"(?i)(env_options\.|$)", key, maxsplit=1)
    return (head + separator).lower() + argument


def _parse(text: str, prefix: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    key = _fold_key(key.strip())
    if not (key and equals):
        raise InputError(f"--set {text}: expected key=value")
    return key, value if key in FREE_TEXT else parse_yaml(value, f"--set {key}", prefix + key)


def _with(node: Any, path: list[str], value: Any, place: Place) -> Any:
    if not path:
        return value
    if isinstance(node, str) and place.path[-1] == "optimizer":
        node = {"name": node}
    if isinstance(node, str) and place.path[-1] == "arena":
        node = Arena.parse(node, place).document()
    if not isinstance(node, dict):
        raise place.error("holds a value, not keys")
    head, *rest = path
    if head != "*" and rest and place.path == ("stages",):
        choose(node, head, place)  # a misspelt stage must not become a new one
    keys = list(node) if head == "*" else [head]
    if not keys:
        raise place.error("has no keys for * to match")
    return {**node, **{key: _with(node.get(key, {}), rest, value, place / key) for key in keys}}
