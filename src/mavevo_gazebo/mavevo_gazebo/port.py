"""The way to a running Gazebo: in this process, or through ros_gz."""

from typing import Protocol

from mavevo.settings import Triple

type Quaternion = tuple[float, float, float, float]  # w, x, y, z


class Port(Protocol):
    def send_twist(self, topic: str, linear: Triple, angular: Triple) -> None: ...

    def send_number(self, topic: str, value: float) -> None: ...

    def step(self, iterations: int) -> None: ...

    def place(self, name: str, position: Triple, orientation: Quaternion) -> None: ...

    def launch(self, velocities: dict[str, Triple]) -> None:
        """Each model's, in its own frame."""

    def state(self, name: str) -> tuple[Triple, Quaternion, Triple, Triple]:
        """The position, the orientation, and the linear and angular velocity in its own frame."""

    def watch_scan(self, topic: str) -> None: ...

    def watch_image(self, topic: str) -> None: ...

    def frame(self, topic: str, time: float) -> tuple[float, bytes]:
        """The first that is no older than `time`: its time, and its doubles or RGB pixels."""
