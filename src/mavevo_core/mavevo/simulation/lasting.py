"""Physics that lasts from one episode to the next, in a process of its own."""

from dataclasses import replace

from mavevo.control.frames import Motion
from mavevo.settings import Triple
from mavevo.simulation.physics import Physics, Pose, Scene, Sensed, engine
from mavevo.simulation.remote import Remote


def _open(simulator: str, scene: Scene) -> Physics:
    return engine(simulator)(scene)


class LastingPhysics:
    """So that a GUI can stay attached. The first episode's wind blows in all of them."""

    def __init__(self, simulator: str, gui: bool, namespace: str) -> None:
        self._simulator, self._gui, self._namespace = simulator, gui, namespace
        self._remote: Remote | None = None

    def open(self, scene: Scene) -> Physics:
        scene = replace(scene, gui=self._gui, namespace=self._namespace)
        self._remote = self._remote or Remote(self._simulator, _open, self._simulator, scene)
        return self

    def begin(self, poses: list[Pose], things: list[Triple]) -> list[Sensed]:
        return self._call("begin", poses, things)

    def step(self, motions: list[Motion | None], things: list[Triple]) -> list[Sensed]:
        return self._call("step", motions, things)

    def close(self) -> None:
        if self._remote:
            self._remote.close()

    def _call(self, method: str, *arguments: object) -> list[Sensed]:
        assert self._remote
        return list(self._remote.call(method, *arguments))
