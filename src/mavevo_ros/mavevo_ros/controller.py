"""The controller node: a lifecycle node that runs any controller file on any vehicle."""

from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, ManagedEntity, TransitionCallbackReturn

from mavevo.control.setup import Setup, simulated_site
from mavevo.errors import EXPECTED
from mavevo.vehicles.site import load_site
from mavevo_ros import loadout, topics
from mavevo_ros.goal_parameter import GoalParameter
from mavevo_ros.process import parameter
from mavevo_ros.supervisor import Options, Supervisor
from mavevo_ros.updates import Updates

_ENTITIES = ("timers", "subscriptions", "services", "guards", "publishers")
_DESTROYERS = ("timer", "subscription", "service", "guard_condition", "publisher")


class Controller(ManagedEntity):  # type: ignore[misc]
    """Configuring reads the files. An active node may engage, but never does so by itself."""

    node_type = LifecycleNode

    def __init__(self, node: LifecycleNode) -> None:
        self.exit_status: int | None = None
        self._node, self._simulated = node, topics.is_simulated(node)
        self._vehicle, self._controller = (
            loadout.VehicleChoice(node),
            loadout.ControllerChoice(node),
        )
        self._site = parameter(node, "site", "", "A bundled site's name, or a file")
        self._goal = GoalParameter(node)
        self._switches = {
            "shadow": parameter(node, "shadow", False, "Compute and record, but command nothing"),
            "team": parameter(node, "team", False, "Avoid teammates in a solo task too"),
            "overrides": loadout.simulation_only(node, "overrides", True, "Let safety steer"),
        }
        self._lockstep = loadout.lockstep(node)
        self._recorded = parameter(node, "recorded", False, "Engage only while a recorder listens")
        self._updatable = parameter(node, "updates", self._simulated, "Take genomes from a topic")
        self._watch = parameter(
            node, "watch", "", "Take champions from the study in this namespace"
        )
        self._running: tuple[Supervisor, Updates] | None = None
        self._failure: BaseException | None = None
        autostart = parameter(node, "autostart", True, "Configure and activate at once")
        self._lasting = [list(getattr(node, kind)) for kind in _ENTITIES]
        self._quiet = autostart
        node.add_managed_entity(self)
        if autostart:
            node.trigger_configure()
            if self._failure:
                raise self._failure
            node.trigger_activate()
        self._quiet = False

    def stop(self) -> None:
        self.on_deactivate(None)
        # A simulated vehicle ends with its simulator, so there is no safe state to confirm.
        if self._simulated or not (self._running and self._running[0].is_awaiting_confirmation()):
            self.on_cleanup(None)
            self.exit_status = 0

    def on_configure(self, state: LifecycleState) -> Any:
        try:
            self._running = self._load()
        except EXPECTED as error:
            self._failure = error
            if not self._quiet:
                self._node.get_logger().error(str(error))
            self.on_cleanup(state)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> Any:
        assert self._running
        self._running[0].active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None) -> Any:
        if self._running:
            self._running[0].active = False
            self._running[0].hand_over("stop", "the node is no longer active")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None) -> Any:
        self.on_deactivate(state)
        if self._running:
            self._running[1].close()
        self._running = None
        self._goal.attach_supervisor(None)
        for kind, destroyer, lasting in zip(_ENTITIES, _DESTROYERS, self._lasting, strict=True):
            for entity in [e for e in getattr(self._node, kind) if e not in lasting]:
                getattr(self._node, f"destroy_{destroyer}")(entity)
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def _load(self) -> tuple[Supervisor, Updates]:
        vehicle = self._vehicle.load()
        controller = self._controller.load(vehicle)
        site = load_site(self._site) if self._site else None
        if self._simulated and not site:
            site = simulated_site(vehicle, controller.task)
        setup = Setup(vehicle, site, self._simulated, **self._switches)
        if self._controller.overrides:
            original = self._controller.load(vehicle, with_overrides=False)
            setup.check_task_overrides(original, controller)
        options = Options(self._lockstep, self._recorded)
        supervisor = Supervisor(self._node, setup, setup.pilot(controller), options)
        self._goal.attach_supervisor(supervisor)
        return supervisor, Updates(self._node, setup, supervisor, self._updatable, self._watch)
