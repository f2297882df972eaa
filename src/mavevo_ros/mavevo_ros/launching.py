"""What the launch files share: their arguments, and how a node is started."""

import difflib
import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from mavevo.documents import parse_yaml
from mavevo.settings import Place, check
from mavevo_ros.bag_writers import bag_writer
from mavevo_ros.network import NETWORKS, configure_network
from mavevo_ros.params_file import ParamsFile
from mavevo_ros.topics import resolve_namespace


class Argument(NamedTuple):
    default: str
    description: str


def common_arguments(record: bool) -> dict[str, Argument]:
    return {
        "params_file": Argument("", "A ROS parameter file with values for these arguments"),
        "network": Argument(os.environ.get("MAVEVO_NETWORK") or "localhost", "Or subnet"),
        "record": Argument(str(record).lower(), "Whether to write a bag"),
        "bag": Argument("", "Its folder; by default bags/NAME-DATE-TIME"),
    }


class Launch:
    """One launch's arguments, and its nodes."""

    def __init__(self, context: LaunchContext, arguments: dict[str, Argument]) -> None:
        _check_argument_names(context, arguments)
        given = context.launch_configurations
        self._params_file = ParamsFile(given.get("params_file", ""), arguments)
        self._given = {  # in increasing precedence
            **{name: argument.default for name, argument in arguments.items()},
            **_pop_global_parameters(context),
            **self._params_file.arguments,
            **{name: str(given[name]) for name in arguments if name in given},
        }
        check(self["network"].lower(), {"enum": list(NETWORKS)}, Place("network"))
        self.actions: list[Action] = []
        self.namespace = resolve_namespace(
            given.get("ros_namespace", ""), self._given.get("namespace", "")
        )
        self._executables: dict[str, str] = {}  # by fully qualified node name
        self.remappings: list[tuple[str, str]] = []
        self.shared: dict[str, Any] = {}  # parameters of every node

    def __getitem__(self, name: str) -> str:
        return self._given[name]

    def flag(self, name: str) -> bool:
        return bool(self._value(name, type="boolean"))

    def whole(self, name: str, **limits: float) -> int:
        return int(self._value(name, type="integer", **limits))

    def number(self, name: str, **limits: float) -> float:
        return float(self._value(name, type="number", **limits))

    def assignments(self, name: str, *keys: str) -> str:
        """The argument `name`, with `key=value` added for each of those arguments that is given."""
        return " ".join([self[name], *(shlex.quote(f"{k}={self[k]}") for k in keys if self[k])])

    def start(
        self, executable: str, parameters: dict[str, Any], below: str = "", **options: Any
    ) -> None:
        namespace = "/" + f"{self.namespace}/{below}".strip("/")
        node_name = f"{namespace.rstrip('/')}/{options.get('name', executable)}"
        self._executables[node_name] = executable
        # If the launch is killed, its nodes stop too.
        values = {"owner_pid": os.getpid(), **self.shared, **parameters}
        values |= self._params_file.get_node_parameters(executable, node_name)
        # Quoted, since a parameter file would turn text such as 1e3 into a number.
        assigned = [f"{k}:={json.dumps(v, ensure_ascii=False)}" for k, v in values.items()]
        self.actions.append(
            Node(
                package="mavevo_ros",
                executable=executable,
                namespace=namespace,
                ros_arguments=[word for pair in assigned for word in ("-p", pair)],
                remappings=self.remappings,
                additional_env={"MAVEVO_NETWORK": self["network"]},
                output="screen",
                **options,
            )
        )

    def start_foreign(self, package: str, executable: str, **options: Any) -> None:
        """A node that is not mavevo's, and so does not configure its own network."""
        node = Node(package=package, executable=executable, namespace=self.namespace, **options)
        self.actions.append(GroupAction([OpaqueFunction(function=self._configure_network), node]))

    def _configure_network(self, context: LaunchContext) -> None:
        context.environment["MAVEVO_NETWORK"] = self["network"]
        configure_network(context.environment)

    def record(self, name: str, parameters: dict[str, Any]) -> None:
        if self.flag("record"):
            bag_writer()
            bag = self["bag"] or f"bags/{name}-{time.strftime('%Y%m%d-%H%M%S')}"
            self.start("recorder", {"bag": bag, **parameters})

    def check_params_file(self) -> None:
        """Raise `InputError` for a key that has no effect on the nodes that were started."""
        self._params_file.check_selectors(self._executables)

    def _value(self, name: str, **schema: Any) -> Any:
        value = parse_yaml(self[name], name)
        check(value, schema, Place(name))
        return value


def _check_argument_names(context: LaunchContext, arguments: dict[str, Argument]) -> None:
    """Refuse unknown arguments, which `ros2 launch` ignores.

    A launch file that includes this one passes all of its own along, so in that case only near
    misses are refused.
    """
    file_name = Path(context.locals.current_launch_file_path).name
    is_top_level = any(Path(argument).name == file_name for argument in sys.argv)
    typed_names = {argument.partition(":=")[0] for argument in context.argv}
    for name in context.launch_configurations.keys() - {*arguments, "ros_namespace"}:
        if nearest := difflib.get_close_matches(name.lower(), arguments, n=1, cutoff=0.75):
            raise ValueError(f"{name}: unknown argument; did you mean {nearest[0]!r}?")
        if is_top_level and name in typed_names:
            raise ValueError(f"{name}: unknown argument; --show-args lists the valid ones")


def _pop_global_parameters(context: LaunchContext) -> dict[str, str]:
    """Return a parent's `SetParameter` values as arguments, and remove them from this scope.

    In the nodes they would override the values that the launch has checked.
    """
    values = {}
    for entry in context.launch_configurations.pop("global_params", ()):
        name = entry[0] if isinstance(entry, tuple) else entry
        if name != "use_sim_time":
            raise ValueError(
                f"{name}: the only global parameter that applies is use_sim_time; "
                "use launch arguments or params_file"
            )
        values[name] = str(entry[1]).lower()
    return values


def describe(arguments: dict[str, Argument], build: Callable[[Launch], None]) -> LaunchDescription:
    def actions(context: LaunchContext) -> list[Action]:
        launch = Launch(context, arguments)
        build(launch)
        launch.check_params_file()
        return launch.actions

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    # The declarations come last, so that `Launch` can tell a given value from a default. The group
    # keeps the defaults from reaching a launch file that is included after this one.
    return LaunchDescription([GroupAction([OpaqueFunction(function=actions), *declarations])])


def ends_launch(failure: str) -> Callable[[ProcessExited, LaunchContext], Sequence[Action]]:
    """For a node's `on_exit`."""

    def finish(event: ProcessExited, context: LaunchContext) -> Sequence[Action]:
        if event.returncode != 0:
            # An exception is the only way to make `ros2 launch` exit with a failure.
            raise RuntimeError(failure)
        return [] if context.is_shutdown else [Shutdown(reason="finished")]

    return finish
