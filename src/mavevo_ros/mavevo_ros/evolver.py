"""The evolver node: runs the (μ+1) loop beside a forager's controller."""

import json
import math
from contextlib import ExitStack
from pathlib import Path

from mavevo_msgs.msg import ControllerStatus, SharedGenome, Step
from rclpy.node import Node
from std_msgs.msg import Float32, String

from mavevo.control.learner import Learner
from mavevo.controller_files import BEST_FILE, genome_id, parse_controller
from mavevo.errors import InputError
from mavevo.forage.controller import ForageController
from mavevo.optimizers.mu_plus_one import MuPlusOne
from mavevo.settings import Place, build
from mavevo.storage.atomic import exclusive
from mavevo.streams import stream
from mavevo.studies.overrides import apply_overrides
from mavevo_ros import loadout, qos, topics
from mavevo_ros.process import parameter, wall_timer

_OFFER_SECONDS, _SAVE_SECONDS = 1.0, 5.0
_SIMULATION_SETTINGS = {
    "share_range": "the parameter `share` swaps genomes with every robot on the network",
    "carry_on": "this node has no earlier stage",
}


class Evolver:
    """A tick is a step that the controller took with this node's genome. So it pauses with it."""

    def __init__(self, node: Node) -> None:
        self.exit_status: int | None = None
        self._log, self._name = node.get_logger(), node.get_namespace()
        founder = loadout.ControllerChoice(node).load(loadout.VehicleChoice(node).load())
        if not isinstance(founder, ForageController):
            raise InputError(f"{founder.task.name}: only a forager evolves on board")
        changes = loadout.words(node, "evolve_set", "Settings of the loop: key=value ...")
        values, place = apply_overrides({}, changes), Place("evolve_set")
        settings = build(MuPlusOne, values, place)
        unused = settings.list_unused_settings() | _SIMULATION_SETTINGS
        for setting_name in values.keys() & unused.keys():
            raise (place / setting_name).error(f"has no effect: {unused[setting_name]}")
        key = stream(
            parameter(node, "seed", 1, "With the namespace, keys the mutations"), self._name
        )
        if not (name := parameter(node, "folder", "", "Where the population is kept")):
            raise InputError("parameter folder: missing")
        self._held, folder = ExitStack(), Path(name).expanduser()
        if (folder / BEST_FILE).exists() and not (folder / "population.npz").exists():
            raise InputError(
                f"{folder}: has a {BEST_FILE} but no population.npz, so evolving there would "
                "replace a controller that this node did not write; choose another folder"
            )
        self._held.enter_context(exclusive(folder))
        self._learner = Learner(folder, founder, settings, key)
        self._learner.save()
        self._log.info(f"at evaluation {self._learner.loop.evaluations} in {folder}")

        self._genomes = topics.publisher(node, topics.GENOME)
        self._status, self._reward, self._running, self._unsaved = (
            ControllerStatus(),
            0.0,
            False,
            False,
        )
        self._next_candidate()
        topics.subscribe(node, topics.STATUS, self._hear_status)
        topics.subscribe(node, topics.REWARD._replace(qos=qos.LOSSY_RECORD), self._earn)
        topics.subscribe(node, topics.STEPS, self._tick)
        self._shared = None
        if parameter(node, "share", topics.is_simulated(node), "Swap genomes with other robots"):
            self._shared = topics.publisher(node, topics.SHARED_GENOMES)
            topics.subscribe(node, topics.SHARED_GENOMES, self._hear_genome)
        wall_timer(node, _OFFER_SECONDS, self._offer)
        wall_timer(node, _SAVE_SECONDS, self._save)

    def stop(self) -> None:
        self._save()
        self._held.close()
        self.exit_status = 0

    def _next_candidate(self) -> None:
        self._candidate = self._learner.candidate()
        self._id, self._reward, self._running = genome_id(self._candidate), 0.0, False
        self._offer()

    def _offer(self) -> None:
        """Again and again, since the controller may not be up yet, or may start afresh."""
        if self._status.genome != self._id:
            self._genomes.publish(String(data=self._candidate))

    def _hear_status(self, status: ControllerStatus) -> None:
        self._status = status
        self._running = self._running and status.state == "engaged"

    def _earn(self, reward: Float32) -> None:
        if self._running and math.isfinite(reward.data):
            self._reward += reward.data

    def _tick(self, step: Step) -> None:
        self._running = step.genome == self._id
        if not self._running:
            return
        loop, reward, self._reward, self._unsaved = self._learner.loop, self._reward, 0.0, True
        self._running = self._status.state == "engaged"
        if loop.feed(reward):
            self._next_candidate()
            self._save()
            best, score = self._learner.best()
            self._log.info(f"evaluation {loop.evaluations}: the best stored score is {score:.1f}")
            if self._shared:
                text = json.dumps(best.document())
                self._shared.publish(
                    SharedGenome(robot=self._name, score=float(score), controller=text)
                )

    def _hear_genome(self, shared: SharedGenome) -> None:
        if shared.robot == self._name:
            return
        try:
            other = parse_controller(shared.controller, f"the genome of {shared.robot[:80]}")
        except InputError as error:
            self._log.warning(str(error), throttle_duration_sec=5)
            return
        if isinstance(other, ForageController):
            self._learner.loop.receive(other.genome, shared.score)
            self._log.info(f"heard a genome from {shared.robot[:80]}", throttle_duration_sec=5)

    def _save(self) -> None:
        try:
            if self._unsaved:
                self._learner.save()
                self._unsaved = False
        except OSError as error:
            self._log.error(f"{error}; the population is not saved", throttle_duration_sec=30)
