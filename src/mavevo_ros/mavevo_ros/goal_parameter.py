"""The controller's `goal` parameter, which is the only one that can be set while the node runs."""

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from mavevo.errors import InputError
from mavevo_ros.process import parameter
from mavevo_ros.supervisor import Supervisor

_NAME = "goal"


class GoalParameter:
    def __init__(self, node: Node) -> None:
        self._name = parameter(node, _NAME, "", "One of the site's goals", read_only=False)
        self._supervisor: Supervisor | None = None
        node.add_on_set_parameters_callback(self._validate_change)
        node.add_post_set_parameters_callback(self._apply_change)

    def attach_supervisor(self, supervisor: Supervisor | None) -> None:
        """Apply the value to `supervisor`, now and at each change; None detaches it.

        Raise `InputError` if its site has no such goal.
        """
        self._supervisor = supervisor
        if supervisor:
            supervisor.set_goal(supervisor.setup.goal(self._name))

    def _validate_change(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            for value in (change.value for change in changes if change.name == _NAME):
                # `ros2 param set` sends a name such as 2 as an integer.
                if type(value) not in (str, int):
                    raise InputError(f"goal: expected the name of a site's goal, got {value!r}")
                if self._supervisor:
                    if self._supervisor.state == "engaged":
                        raise InputError("goal: cannot be set while engaged; call `stop` first")
                    self._supervisor.setup.goal(str(value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply_change(self, changes: list[Parameter]) -> None:
        for change in changes:
            if change.name == _NAME:
                self._name = str(change.value)
                self.attach_supervisor(self._supervisor)
