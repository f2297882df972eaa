"""What the launch files of simulated and real vehicles share."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path

from mavevo.control.setup import choose_controller
from mavevo.settings import Place, check
from mavevo.simulation.physics import FAST, SIMULATORS
from mavevo.vehicles.profile import load_vehicle
from mavevo_ros import topics
from mavevo_ros.launching import Argument, Launch, common_arguments, ends_launch
from mavevo_ros.worlds import vehicle_names

EVOLUTION_ARGUMENTS = {
    "evolve": Argument("", "Evolve on board, and keep the population in this folder"),
    "evolve_set": Argument("", "Settings of the (mu+1) loop: 'key=value key=value'"),
}


def vehicle_arguments(vehicle: str, record: bool) -> dict[str, Argument]:
    return {
        "vehicle": Argument(vehicle, "A bundled profile's name, or a file"),
        "vehicle_set": Argument("", "Changes to the profile: 'key=value key=value'"),
        "controller": Argument("", "A file; by default the bundled one for the vehicle and task"),
        "task_set": Argument("", "Changes to the task: 'key=value key=value'"),
        "namespace": Argument("", "Of the nodes"),
        "use_sim_time": Argument("false", "Whether the nodes follow /clock"),
        "seed": Argument("1", "Of simulated episodes, and of evolution on board"),
        "rviz": Argument("false", "Whether to open RViz"),
        **common_arguments(record),
    }


def simulation_arguments(vehicle: str) -> dict[str, Argument]:
    return {
        **vehicle_arguments(vehicle, record=False),
        "sim": Argument(FAST, f"Which physics: {', '.join(SIMULATORS)}"),
        "gui": Argument("false", "Whether to open Gazebo's window"),
        "lockstep": Argument("false", "Step as soon as every controller has answered"),
        "rate": Argument("1", "Times real time"),
        "episodes": Argument("0", "Exit after this many; 0 for never"),
        "overrides": Argument("true", "Whether the safety layer may change commands"),
        "engage": Argument("true", "Whether the simulator engages the controllers"),
        "watch": Argument("", "Run the champions of the study in this namespace"),
    }


class Crew:
    """Reads the files first, so that a bad one stops the launch before any node starts."""

    def __init__(self, launch: Launch, task: str, task_set: str, vehicle_set: str) -> None:
        self._launch = launch
        self.vehicle = load_vehicle(launch["vehicle"], shlex.split(vehicle_set))
        self.controller = controller = choose_controller(
            self.vehicle, launch["controller"], task, shlex.split(task_set)
        )
        self.task = controller.task
        self.profile = {"vehicle": launch["vehicle"], "vehicle_set": vehicle_set}
        self.loadout = self.profile | {
            "controller": launch["controller"],
            "task": task,
            "task_set": task_set,
        }

    def start_controller(self, parameters: dict[str, Any], below: str = "") -> None:
        self.start_vital(
            "controller", {"recorded": self._launch.flag("record"), **parameters}, below
        )

    def start_vital(self, executable: str, parameters: dict[str, Any], below: str = "") -> None:
        """A node that the launch ends with."""
        ending = ends_launch(f"the {executable} failed")
        self._launch.start(executable, self.loadout | parameters, below, on_exit=ending)

    def start_evolver(self, share: bool, below: str = "") -> None:
        launch = self._launch
        parameters = {
            "folder": str(Path(launch["evolve"], below)),
            "evolve_set": launch["evolve_set"],
            "seed": launch.whole("seed", minimum=0),
            "share": share,
        }
        self.start_vital("evolver", parameters, below)

    def start_observers(
        self, names: list[str], display: bool = True, frame: str = topics.FRAME
    ) -> None:
        """`frame` is RViz's fixed frame."""
        launch, vehicles = self._launch, {"vehicles": " ".join(names)}
        launch.record(self.task.name, self.profile | vehicles)
        if display or launch.flag("rviz"):
            launch.start("display", vehicles)
        if launch.flag("rviz"):
            config = get_package_share_path("mavevo") / "config" / f"{self.vehicle.kind}.rviz"
            launch.start_foreign(
                "rviz2",
                "rviz2",
                arguments=["-d", str(config), "-f", frame],
                remappings=[*launch.remappings, ("/tf", "tf"), ("/tf_static", "tf_static")],
                parameters=[launch.shared],
            )


def simulate(
    launch: Launch,
    family: str,
    task: str,
    task_set: str,
    start_gazebo: Callable[[Launch, Crew], str],
) -> tuple[Crew, list[str]]:
    """A simulator, and a controller and watchdog for each vehicle. Returns their namespaces."""
    crew = Crew(launch, task, task_set, launch["vehicle_set"])
    if crew.task.family != family:
        raise ValueError(f"vehicle: {crew.vehicle.name} is for {crew.task.family}, not {family}")
    own = launch.namespace
    launch.namespace = own if topics.in_simulation(own) else f"{topics.SIMULATION}{own}".rstrip("/")
    rate, lockstep = (
        launch.number("rate", minimum=0.01, maximum=1000),
        {"lockstep": launch.flag("lockstep")},
    )
    launch.shared = {"use_sim_time": launch.flag("use_sim_time") or rate != 1}
    launch.remappings = [
        ("/clock", f"{launch.namespace}/clock"),
        ("shared_genomes", f"{launch.namespace}/shared_genomes"),
    ]
    names, sim = vehicle_names(crew.task), launch["sim"].lower()
    check(sim, {"enum": list(SIMULATORS)}, Place("sim"))
    if launch.flag("gui") and sim != "gazebo":
        raise ValueError("gui: only sim:=gazebo has one; try rviz:=true")
    if sim == "gazebo":
        sim = start_gazebo(launch, crew)

    running = {name: launch.whole(name, minimum=0) for name in ("seed", "episodes")}
    switches = {"rate": rate, "sim": sim, **{name: launch.flag(name) for name in ("engage", "gui")}}
    crew.start_vital("simulator", lockstep | running | switches)
    watch = launch["watch"] and f"/{launch['watch'].strip('/')}"
    for name in names:
        crew.start_controller(
            lockstep | {"overrides": launch.flag("overrides"), "watch": watch}, name
        )
        launch.start(
            "watchdog", crew.profile | lockstep, name, on_exit=ends_launch("a watchdog failed")
        )
    crew.start_observers(names, display=not lockstep["lockstep"])
    return crew, names
