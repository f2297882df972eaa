"""The simulator benchmarks of docs/performance.md, as Markdown. Run on an idle machine."""

import mavevo
from mavevo.flight.tasks import Reach
from mavevo.vehicles.fit import dynamics
from mavevo.vehicles.profile import load_vehicle
from timing import median_seconds, row, table

EFFECTS = (
    "lag",
    "delay",
    "noise",
    "heading_noise",
    "wind",
    "bank_limit",
    "pitch_limit",
    "climb_limit",
)


def fast_rate(name: str, overrides: list[str]) -> float:
    def work() -> dict:
        return mavevo.evaluate(name, episodes=20_000, jobs=1, overrides=overrides)

    return work()["steps"] / median_seconds(work)


def effects() -> None:
    off = Reach().document()
    on = dynamics(load_vehicle("arduplane"), Reach()) | {"bank_limit": 0.95}
    plain, rough = ([f"{key}={values[key]}" for key in EFFECTS] for values in (off, on))
    table(
        "Effects, one core",
        "controller",
        "none, M steps/s",
        "all",
        "share",
        "and the guard",
        "share",
    )
    for name in "reach", "fixed-wing-reach", "fixed-wing-follow", "fixed-wing-rendezvous":
        base, *others = (
            fast_rate(f"bundled:{name}", [*settings, f"guarded={guarded}"])
            for settings, guarded in ((plain, False), (rough, False), (rough, True))
        )
        figures = (text for rate in others for text in (f"{rate / 1e6:.0f}", f"{rate / base:.2f}"))
        row(f"`{name}`", f"{base / 1e6:.0f}", *figures)


def others() -> None:
    table("Other simulators, two jobs", "controller", "simulator", "episodes", "s", "steps/s")
    for name, sim, episodes in [
        ("reach", "gazebo", 2),
        ("reach", "gazebo", 100),
        ("fixed-wing-reach", "gazebo", 20),
        ("multicopter-reach", "gazebo", 20),
        ("forage", "gazebo", 2),
        ("j3cub-reach", "jsbsim", 20),
    ]:
        found = mavevo.evaluate(f"bundled:{name}", sim=sim, episodes=episodes, jobs=2)
        speed = f"{found['seconds']:.1f}", f"{found['steps'] / found['seconds']:,.0f}"
        row(f"`{name}`", sim, episodes, *speed)


if __name__ == "__main__":
    effects()
    others()
