"""Settings are dataclass fields. Their JSON Schema, checks and defaults all come from there."""

import dataclasses
import difflib
import reprlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, get_type_hints

from jsonschema import Draft202012Validator, ValidationError

from mavevo.documents import Document
from mavevo.errors import InputError

Triple = tuple[float, float, float]  # not a `type` alias, because annotations are compared with it
VERSION = {"type": "integer", "minimum": 1}
_TYPE_WORDS = {
    "object": "a mapping of keys to values",
    "array": "a list",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
}


@dataclass(frozen=True)
class Place:
    """Where a value came from, for error messages."""

    source: str
    path: tuple[str, ...] = ()

    def __truediv__(self, key: object) -> "Place":
        return Place(self.source, (*self.path, str(key)))

    def error(self, cause: str) -> InputError:
        return InputError(": ".join(filter(None, [self.source, ".".join(self.path), cause])))


@dataclass(frozen=True)
class Settings:
    """Base of every group of settings."""

    def conflict(self) -> tuple[str, str] | None:
        """The key and cause, if values that are each in range do not fit together."""
        return None

    def list_unused_settings(self) -> dict[str, str]:
        """Return the settings that the other values make irrelevant, each with the reason."""
        return {}

    def document(self) -> Document:
        return {field.name: _plain(getattr(self, field.name)) for field in dataclasses.fields(self)}


def setting[T](default: T, description: str, **schema: Any) -> T:
    """A field with JSON Schema keywords; those of a triple apply to each of its numbers."""
    return dataclasses.field(default=default, metadata={"description": description, **schema})


def redefault[T](kind: type["Settings"], name: str, default: T, **schema: Any) -> T:
    """A setting of `kind`, for a subclass with another default."""
    (field,) = (field for field in dataclasses.fields(kind) if field.name == name)
    return dataclasses.field(default=default, metadata={**field.metadata, **schema})


def mapping_schema(properties: Mapping[str, Document], required: Iterable[str] = ()) -> Document:
    return {
        "type": "object",
        "additionalProperties": False,
        "properties": dict(properties),
        "required": list(required),
    }


def properties_of(kind: type[Settings]) -> dict[str, Document]:
    names: dict[object, str] = {int: "integer", float: "number", str: "string", bool: "boolean"}
    properties: dict[str, Document] = {}
    annotations = _resolve_annotations(kind)
    for field in dataclasses.fields(kind):
        annotation = annotations[field.name]
        schema = {"type": names.get(annotation, "number"), **field.metadata}
        if annotation == Triple:
            schema = {"type": "array", "minItems": 3, "maxItems": 3, "items": schema}
        properties[field.name] = {} if _is_nested(annotation) else schema
    return properties


def build[S: "Settings"](
    kind: type[S], values: Any, place: Place, others: Mapping[str, Document] | None = None
) -> S:
    """Checks `values` and makes the settings. `others` are keys the caller reads itself."""
    annotations, properties = _resolve_annotations(kind), properties_of(kind)
    if isinstance(values, dict):
        values = {
            key: _fraction(value)
            if annotations.get(key) is float
            else _match_enum(value, properties.get(key, {}).get("enum", ()))
            for key, value in values.items()
        }
    check(values, mapping_schema({**properties, **(others or {})}), place)
    settings = kind(
        **{
            key: _convert(values[key], annotation, place / key)
            for key, annotation in annotations.items()
            if key in values
        }
    )
    if conflict := settings.conflict():
        raise (place / conflict[0]).error(conflict[1])
    return settings


def choose[T](options: Mapping[str, T], name: object, place: Place) -> T:
    check(name, {"enum": list(options)}, place)
    return options[str(name)]


def check(value: Any, schema: Document, place: Place) -> None:
    """Raises the first fault. An unknown key comes before the missing one it may explain."""
    for error in Draft202012Validator(schema).iter_errors(value):
        for key in error.absolute_path:
            place /= key
        raise _explain(error, place)


def check_version(document: Any, newest: int, place: Place) -> None:
    """Comes before other checks, which a newer format would fail in confusing ways."""
    check(document, {"type": "object", "properties": {"version": VERSION}}, place)
    if document.get("version", newest) > newest:
        raise (place / "version").error(f"{document['version']} needs a newer mavevo")


def _resolve_annotations(settings_class: type[Settings]) -> dict[str, Any]:
    """Return each field's type, evaluating annotations that are stored as strings."""
    try:
        hints = get_type_hints(settings_class)
    except NameError as error:
        name = f"{settings_class.__module__}.{settings_class.__qualname__}"
        raise InputError(f"{name}: an annotation cannot be evaluated: {error}") from None
    return {field.name: hints[field.name] for field in dataclasses.fields(settings_class)}


def _match_enum(value: Any, options: Collection[Any]) -> Any:
    """Return the one of `options` that differs from `value` only in letter case, or `value`."""
    if not isinstance(value, str) or value in options:
        return value
    return next((o for o in options if isinstance(o, str) and o.lower() == value.lower()), value)


def _fraction(value: Any) -> Any:
    if isinstance(value, str) and "/" in value:
        try:
            return float(Fraction(value.replace(" ", "")))
        except (ValueError, ArithmeticError):
            pass  # reported by the schema as not a number
    return value


def _is_nested(annotation: Any) -> bool:
    """Such a type has `parse(value, place)` and `document()`, and checks its own values."""
    return hasattr(annotation, "parse")


def _convert(value: Any, annotation: Any, place: Place) -> Any:
    if _is_nested(annotation):
        return annotation.parse(value, place)
    return tuple(map(float, value)) if annotation == Triple else annotation(value)


def _plain(value: Any) -> Any:
    if _is_nested(type(value)):
        return value.document()
    return list(value) if isinstance(value, tuple) else value


def _explain(error: ValidationError, place: Place) -> InputError:
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    shown = "nothing" if value is None else reprlib.repr(value)
    match str(error.validator):
        case "additionalProperties":
            key: str = next(key for key in value if key not in schema["properties"])
            return (place / key).error(f"unknown key; {_suggest(key, schema['properties'])}")
        case "required":
            missing: str = next(key for key in rule if key not in value)
            return (place / missing).error("missing")
        case "enum":
            return place.error(f"{shown} is not known; {_suggest(value, rule)}")
        case "type":
            words = (_TYPE_WORDS[name] for name in ([rule] if isinstance(rule, str) else rule))
            return place.error(f"expected {' or '.join(words)}, found {shown}")
        case "pattern":
            return place.error(f"{shown} is not {schema['description']}")
        case "maxItems" | "maxProperties" | "maxLength":
            return place.error(f"has {len(value)} entries; the most allowed is {rule}")
        case "minItems" | "minProperties":
            return place.error(f"has {len(value)} entries; the fewest allowed is {rule}")
    return place.error(error.message.replace(repr(value), shown))


def _suggest(word: object, known: Iterable[object]) -> str:
    names = [str(name) for name in known]
    if nearest := difflib.get_close_matches(str(word)[:100], names, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"the choices are {', '.join(names)}"
