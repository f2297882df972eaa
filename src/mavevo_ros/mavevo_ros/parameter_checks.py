"""Refuses the arguments and parameters that rclpy would ignore without an error."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix
from rclpy.node import Node
from rclpy.utilities import remove_ros_args

from mavevo.documents import read_yaml
from mavevo.errors import InputError
from mavevo.settings import Place, check, mapping_schema

_MIN_NAME_SIMILARITY = 0.8  # from which a name is taken to mean this node


def check_parameter_sources(node: Node, arguments: Sequence[str]) -> None:
    """Raise `InputError` if a command-line argument or parameter file would not reach `node`."""
    ros_start = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    # rcl takes NAME:=VALUE before --ros-args for a remapping.
    if unused := [*arguments[1:ros_start], *remove_ros_args(list(arguments))[1:]]:
        raise InputError(
            f"{unused[0]}: has no effect; give parameters as --ros-args -p NAME:=VALUE"
        )
    for flag, value in pairwise(arguments):
        if flag == "--params-file":
            sections = find_sections(read_yaml(Path(value), verbatim=True))
            _check_selectors(node, [key for key, values in sections if values is not None], value)
        elif flag in ("-p", "--param") and (match := re.match(r"([^:]+):(?!=)", value)):
            _check_selectors(node, [match[1]], f"{flag} {value}")


def check_parameter_names(node: Node) -> None:
    """Raise `InputError` for a parameter that `node` was given but did not declare."""
    declared = mapping_schema({name: {} for name in node.get_parameters_by_prefix("")})
    given = (name for name in node._parameter_overrides if not name.startswith("qos_overrides"))
    check(dict.fromkeys(given), declared, Place("parameters"))


def find_sections(document: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the node name or pattern above each `ros__parameters` key, and that key's value.

    A key that has no `ros__parameters` below it is yielded with None.
    """
    if not isinstance(document, dict):
        yield prefix, None
        return
    for key, value in document.items():
        if key == "ros__parameters":
            yield prefix, {} if value is None else value
        else:
            yield from find_sections(value, f"{prefix}/{key.lstrip('/')}" if prefix else key)


def selects_node(selector: str, full_name: str) -> bool:
    """Apply rclpy's rule: /* is one level of the node's name, and /** is any number of levels."""
    pattern = re.escape(f"/{selector.lstrip('/')}")
    pattern = pattern.replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return re.fullmatch(pattern, full_name) is not None


def _check_selectors(node: Node, selectors: list[str], source: str) -> None:
    """A file may also have sections for other nodes, provided that none can mean this node."""
    name, full_name = node.get_name(), node.get_fully_qualified_name()
    matching = [selector for selector in selectors if selects_node(selector, full_name)]
    has_own_section = any(selector.rpartition("/")[2] == name for selector in matching)
    executables = Path(get_package_prefix("mavevo_ros"), "lib/mavevo_ros")
    other_names = {path.name for path in executables.iterdir()} - {name}
    is_shared = bool(matching) or any(s.rpartition("/")[2] in other_names for s in selectors)
    for selector in (selector for selector in selectors if selector not in matching):
        similarity = difflib.SequenceMatcher(a=selector.rpartition("/")[2].lower(), b=name).ratio()
        is_similar = similarity >= _MIN_NAME_SIMILARITY
        if not is_shared or selector == name or (is_similar and not has_own_section):
            raise InputError(
                f"{source}: {selector!r} does not select the node {full_name}, so its parameters "
                f"would be ignored; use the key {full_name} or /**/{name}"
            )
