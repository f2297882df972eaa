"""`task_set` cannot get a controller past the check that it was evolved for a real vehicle."""

import pytest

import mavevo
from mavevo.control.setup import Setup, choose_controller
from mavevo.vehicles.profile import load_vehicle

FITTING_OVERRIDES = "cone_width=10 contact=stop"


def check_overrides(vehicle_name, file, overrides, **switches):
    """Return the objections to the overridden controller, unless the overrides are refused."""
    setup = Setup(load_vehicle(vehicle_name), None, **switches)
    original, overridden = (
        choose_controller(setup.vehicle, file, "", words) for words in ((), overrides.split())
    )
    setup.check_task_overrides(original, overridden)
    return setup.objections(overridden)


@pytest.mark.parametrize(
    ("vehicle", "file", "overrides", "message"),
    [
        ("turtlebot3", "bundled:forage", FITTING_OVERRIDES, "is not for turtlebot3"),
        ("arducopter", "", "max_turn=20", "changes the units"),
    ],
)
def test_overrides_that_hide_a_misfit_are_refused(vehicle, file, overrides, message):
    with pytest.raises(mavevo.InputError, match=f"task_set: .*{message}"):
        check_overrides(vehicle, file, overrides)


@pytest.mark.parametrize("switch", ["simulated", "shadow"])
def test_any_override_is_allowed_where_no_real_vehicle_is_commanded(switch):
    assert not check_overrides("turtlebot3", "bundled:forage", FITTING_OVERRIDES, **{switch: True})


def test_other_overrides_do_not_change_the_verdict():
    assert not check_overrides("turtlebot3", "", "ticks=20")
    assert check_overrides("turtlebot3", "bundled:forage", "ticks=20")
