"""Scores the bundled controllers in each simulator, for config/transfer.json.

Given rows as VEHICLE:CONTROLLER, it measures only those again.
"""

import argparse
import json
from pathlib import Path

import mavevo
from mavevo.reporting.transfer import as_markdown
from mavevo.vehicles.profile import load_vehicle

TABLE = Path(__file__).parent.parent / "config/transfer.json"
TASKS = "reach", "follow", "rendezvous"
# Each vehicle's simulator, and the prefix of the controllers that were evolved for it.
VEHICLES = {
    "ideal-aircraft": ("gazebo", ""),
    "arduplane": ("gazebo", "fixed-wing-"),
    "arducopter": ("gazebo", "multicopter-"),
    "j3cub": ("jsbsim", "j3cub-"),
    "ideal-robot": ("gazebo", ""),
    "turtlebot4": ("gazebo", "turtlebot-"),
}
FEWER = {"arducopter": 30, "j3cub": 30, "turtlebot4": 10}  # of these vehicles' slowest episodes


def all_rows() -> list[str]:
    rows = []
    for vehicle, (_, prefix) in VEHICLES.items():
        names = [f"{prefix}forage"]
        if load_vehicle(vehicle).family == "flight":
            names = [*(prefix + task for task in TASKS), *TASKS]
        rows += [f"{vehicle}:{name}" for name in dict.fromkeys(names)]
    return rows


def measure(vehicle: str, name: str, jobs: int | None) -> dict:
    sim, prefix = VEHICLES[vehicle]
    options = {"jobs": jobs, **({"vehicle": vehicle} if prefix else {})}
    episodes = FEWER.get(vehicle) if name.endswith(("rendezvous", "forage")) else None
    other = mavevo.evaluate(f"bundled:{name}", sim=sim, episodes=episodes, **options)
    fast = mavevo.evaluate(f"bundled:{name}", episodes=other["episodes"], **options)
    key = "points" if "points" in other else "success"
    return {
        "controller": name,
        "vehicle": vehicle,
        "sim": sim,
        "episodes": other["episodes"],
        "measure": key,
        "fast": [fast[key], *fast[f"{key}_interval"]],
        "other": [other[key], *other[f"{key}_interval"]],
    }


def store(row: dict) -> list[dict]:
    rows = [*json.loads(TABLE.read_text())["rows"], row]
    table = {f"{row['vehicle']}:{row['controller']}": row for row in rows}
    ordered = [table[name] for name in all_rows() if name in table]
    TABLE.write_text(json.dumps({"version": 1, "rows": ordered}, indent=1) + "\n")
    return ordered


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=all_rows())
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for wanted in options.rows:
        stored = store(measure(*wanted.split(":"), options.jobs))
    print(as_markdown(stored))
