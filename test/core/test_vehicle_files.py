"""Vehicle profiles and site files."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mavevo
from mavevo import InputError, bundled
from mavevo.control.setup import Setup, choose_controller
from mavevo.settings import Place
from mavevo.vehicles.profile import load_vehicle, parse_vehicle
from mavevo.vehicles.site import load_site, parse_site
from support import command, save

REAL = [name for name in bundled.vehicles() if not name.startswith("ideal")]
SQUARE = [{"x": x, "y": y} for x, y in [(0, 0), (100, 0), (100, 100), (0, 100)]]
ORIGIN = {"latitude": 50, "longitude": -4, "altitude": 30}


@pytest.mark.parametrize("name", REAL)
def test_every_real_vehicle_has_bundled_controllers_that_fit_it(name):
    vehicle = load_vehicle(name)
    for task in ["forage"] if vehicle.kind == "robot" else ["reach", "follow", "rendezvous"]:
        controller, setup = choose_controller(vehicle, "", task), Setup(vehicle, None)
        assert setup.objections(controller) == []
        assert setup.objections(mavevo.load_controller(f"bundled:{task}"))[0].rule == "profile"
        success = mavevo.evaluate(controller, vehicle=name, episodes=200)["success"]
        assert success > (0.5 if task == "forage" else 0.85)


@pytest.mark.parametrize("change", ["lag=2", "wind=2", "max_pitch=5"])
def test_a_harder_vehicle_needs_its_own_controller(change, tmp_path):
    vehicle = load_vehicle("arducopter", [change])
    (objection,) = Setup(vehicle, None).objections(
        mavevo.load_controller("bundled:multicopter-reach")
    )
    assert change.partition("=")[0] in objection.detail
    file = save(vehicle.file(), tmp_path / "own.yaml")
    mavevo.evolve(
        "reach", tmp_path / "o", vehicle=file, generations=1, replicates=1, progress=False
    )
    assert Setup(vehicle, None).objections(mavevo.load_controller(tmp_path / "o/best.json")) == []


@pytest.mark.parametrize(
    ("load", "shipped", "name"),
    [(load_vehicle, bundled.vehicles, "arduplane"), (load_site, bundled.sites, "ardupilot-sitl")],
)
def test_a_file_as_people_save_it_means_the_same(load, shipped, name, tmp_path):
    text = shipped()[name].read_text().replace("900", "9e2").replace(": 14\n", ": 14.0\n")
    path = tmp_path / f"{name}.YAML"
    path.write_bytes(
        text.upper().replace("UDPIN", "udpin").replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert load(path) == load(name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("sped=3", "did you mean 'speed'"),
        ("speed=0", "speed"),
        ("speed=.nan", "speed"),
        ("wind=12", "wind: is more than half of speed"),
        ("autopilot=betaflight", "autopilot"),
        ("connection=./program", "connection"),
        ("connection=udpin:127.0.0.1:70000", "port above 65535"),
        ("system_id=0", "system_id"),
        ("kind=boat", "kind"),
        ("version=2", "version"),
    ],
)
def test_a_bad_profile_is_refused_by_name(change, message, tmp_path):
    key, _, value = change.partition("=")
    lines = bundled.vehicles()["arduplane"].read_text().splitlines()
    kept = [line for line in lines if not line.startswith(f"{key}:")]
    (tmp_path / "own.yaml").write_text("\n".join([*kept, f"{key}: {value}"]))
    with pytest.raises(InputError, match=f"own.yaml: .*{message}"):
        load_vehicle(tmp_path / "own.yaml")


def test_what_safety_rests_on_has_no_default():
    with pytest.raises(InputError, match="lag"):
        parse_vehicle({"kind": "robot", "speed": 1, "turn_rate": 9, "radius": 1}, Place("file"))


def test_degrees_become_metres_east_and_north():
    goal = {"latitude": 50.0005, "longitude": -3.999, "height": 9}
    site = parse_site(
        {"origin": ORIGIN, "fence": {"corners": SQUARE}, "goals": {"a": goal}}, Place("f")
    )
    assert site.goals["a"] == pytest.approx((71.7, 55.6, 9), abs=0.05)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fence": {"corners": SQUARE[:2]}}, "corners"),
        ({"fence": {"corners": [SQUARE[i] for i in (0, 2, 1, 3)]}}, "corners 0 and 2 cross"),
        ({"fence": {"corners": [*SQUARE, {"x": 50, "y": 0}]}}, "corner 4 lies on the edge"),
        ({"fence": {"corners": [{"x": n, "y": n} for n in range(3)]}}, "must not touch itself"),
        ({"fence": {"corners": SQUARE, "floor": 5}}, "ceiling"),
        ({"fence": {"corners": SQUARE, "floor": 5, "ceiling": 5}}, "below the ceiling"),
        ({"goals": {"a": {"x": 101, "y": 5, "height": 0}}}, "goals.a: is outside the fence"),
        ({"goals": {"a": {"latitude": -4, "longitude": 50, "height": 0}}}, "from the origin"),
        ({"goals": {"a": {"latitude": 50, "y": 1, "height": 0}}}, "goals.a"),
        ({"origin": {"latitude": 50, "longitude": -4}}, "altitude"),
    ],
    ids=str,
)
def test_a_bad_site_is_refused_by_name(changes, message, tmp_path):
    path = save({"origin": ORIGIN, "fence": {"corners": SQUARE}} | changes, tmp_path / "site.yaml")
    with pytest.raises(InputError, match=f"site.yaml: .*{message}"):
        load_site(path)


@given(st.sets(st.integers(0, 35), min_size=3, max_size=16), st.booleans(), st.booleans())
def test_a_convex_fence_loads_either_way_round_and_survives_saving(tens, clockwise, closed):
    angles = [math.radians(10 * ten) for ten in sorted(tens, reverse=clockwise)]
    corners = [{"x": 500 * math.cos(angle), "y": 300 * math.sin(angle)} for angle in angles]
    site = parse_site({"fence": {"corners": corners + corners[:closed]}}, Place("site"))
    middle = [sum(corner[axis] for corner in corners) / len(corners) for axis in "xy"]
    assert site.fence.holds((*middle, 0))
    assert not site.fence.holds((501, 0, 0))
    assert parse_site(site.document(), Place("site")) == site


@pytest.mark.slow
def test_the_doctor_names_what_would_stop_a_robot():
    done = command(
        "doctor", "--vehicle=turtlebot3", "--controller=bundled:forage", "--namespace=none"
    )
    assert done.returncode == 1
    assert "FAILED  controller: the controller is not for turtlebot3" in done.stdout
    assert "FAILED  site: give --site" in done.stdout
