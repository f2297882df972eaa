"""A launch file's `params_file`: a ROS parameter file that the launch reads for its nodes.

The nodes never read it, so they cannot get a value that the launch has not checked.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from mavevo.documents import read_yaml
from mavevo.settings import Place, check, mapping_schema
from mavevo_ros.parameter_checks import find_sections, selects_node

# The parameters that no launch argument sets, with their executable and schema.
_NODE_PARAMETERS: dict[str, tuple[str, dict[str, Any]]] = {
    "autostart": ("controller", {"type": "boolean"}),
    "patience": ("simulator", {"type": "number"}),
    "threads": ("evaluator", {"type": "integer"}),
}


class ParamsFile:
    """Holds the sections of the file at `path`, or none if `path` is empty."""

    def __init__(self, path: str, argument_names: Collection[str]) -> None:
        self._location = Place(path)
        self._sections: list[tuple[str, dict[str, Any]]] = []
        self.arguments: dict[str, str] = {}  # as they would be written on the command line
        if not path:
            return
        schemas: dict[str, Any] = {name: {} for name in argument_names if name != "params_file"} | {
            name: schema for name, (_, schema) in _NODE_PARAMETERS.items()
        }
        for selector, values in find_sections(read_yaml(Path(path).expanduser(), verbatim=True)):
            if values is None:
                raise (self._location / selector).error(
                    "has no effect; parameters go in a section such as "
                    "`/**: {ros__parameters: {NAME: VALUE}}`"
                )
            check(values, mapping_schema(schemas), self._location / selector)
            self._sections.append((selector, values))
            for name in values.keys() - _NODE_PARAMETERS.keys():
                self._set_argument(name, values[name], self._location / selector / name)

    def get_node_parameters(self, executable: str, node_name: str) -> dict[str, Any]:
        """Return the values for the fully qualified `node_name` that are not launch arguments."""
        return {
            name: value
            for selector, values in self._sections
            if selects_node(selector, node_name)
            for name, value in values.items()
            if name in _NODE_PARAMETERS and _NODE_PARAMETERS[name][0] == executable
        }

    def check_selectors(self, executables: Mapping[str, str]) -> None:
        """Raise `InputError` for a key that would not apply to the nodes that its section selects.

        `executables` maps the fully qualified name of each node of the launch to its executable.
        """
        for selector, values in self._sections:
            location = self._location / selector
            selected = {kind for name, kind in executables.items() if selects_node(selector, name)}
            omitted = {k for name, k in executables.items() if not selects_node(selector, name)}
            if not selected:
                raise location.error(
                    f"selects no node of this launch, which starts {', '.join(executables)}"
                )
            for name in values:
                if name not in _NODE_PARAMETERS:
                    if selected <= omitted:
                        raise (location / name).error(
                            f"is a launch argument, so it applies to every {min(selected)}; "
                            "move it to the section /**"
                        )
                elif (executable := _NODE_PARAMETERS[name][0]) not in selected:
                    raise (location / name).error(
                        f"has no effect, because the section selects no {executable}"
                    )

    def _set_argument(self, name: str, value: object, location: Place) -> None:
        if not isinstance(value, str | int | float):
            raise location.error("expected a string, a number, true or false")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if self.arguments.setdefault(name, text) != text:
            raise location.error(
                f"is {text!r} here and {self.arguments[name]!r} in another section, but a launch "
                "argument has one value for all nodes"
            )
