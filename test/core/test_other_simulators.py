"""The seam to other simulators, and JSBSim behind it."""

import os
import signal
import subprocess
import threading
import time

import pytest

import mavevo
from mavevo import InputError, RunError
from mavevo.control.setup import choose_controller
from mavevo.evaluation import evaluation_key, retarget
from mavevo.simulation import remote
from mavevo.simulation.episodes import make_world, play
from mavevo.simulation.remote import Remote
from mavevo.simulation.venue import Trial, Venue
from mavevo.vehicles.fit import usual_vehicle
from mavevo.vehicles.profile import load_vehicle
from support import ROOT, command, outcome, run, wait_until


def children():
    line = ["pgrep", "-P", str(os.getpid()), "-f", "mavevo[.]simulation[.]remote"]
    return set(map(int, subprocess.run(line, capture_output=True).stdout.split()))


def test_stepping_one_command_at_a_time_ends_as_the_evaluator_does():
    vehicle = load_vehicle("px4-fixed-wing", ["noise=0", "heading_noise=0"])
    controller = choose_controller(vehicle, "bundled:fixed-wing-follow", "")
    quiet = controller.for_task(retarget(controller.task, None, ["noise=0", "heading_noise=0"]))
    world = make_world(vehicle, quiet, opener=None)
    results = [play(world, vehicle, Trial(quiet, evaluation_key(1), n), int) for n in range(6)]
    found, expected = quiet.summarise(results), mavevo.evaluate(quiet, episodes=6)
    assert (found["success"], found["steps"]) == (1, pytest.approx(expected["steps"], rel=0.02))


@pytest.mark.parametrize(
    ("controller", "vehicle"),
    [
        ("reach", "ideal-aircraft"),
        ("fixed-wing-follow", "px4-fixed-wing"),
        ("multicopter-rendezvous", "px4-multicopter"),
        ("forage", "ideal-robot"),
        ("turtlebot-forage", "turtlebot4"),
    ],
)
def test_a_controller_gets_the_vehicle_that_it_was_evolved_for(controller, vehicle):
    assert (
        usual_vehicle(mavevo.load_controller(f"bundled:{controller}").task, "gazebo").name
        == vehicle
    )


@pytest.mark.slow
@pytest.mark.jazzy
def test_the_cub_reaches_its_goals_the_same_way_on_any_number_of_jobs():
    before = children()
    one, two = (
        mavevo.evaluate("bundled:j3cub-reach", sim="JSBSim", episodes=4, jobs=jobs)
        for jobs in (1, 2)
    )
    assert (one["success"], one["vehicle"], one["sim"]) == (1, "j3cub", "jsbsim")
    assert (one["fitness"], one["steps"]) == (two["fitness"], two["steps"])
    assert children() == before


def test_the_cub_is_not_passed_off_as_another_aircraft():
    done = command("evaluate", "bundled:reach", "--sim=jsbsim", "--vehicle=arducopter")
    assert done.returncode == 2
    assert "use the vehicle j3cub" in done.stderr


def test_a_simulator_that_is_not_installed_says_so():
    trial = Trial(mavevo.load_controller("bundled:reach"), 1, 0)
    with pytest.raises(RunError, match="absent is not installed; build mavevo_gazebo"):
        Venue("absent", load_vehicle("ideal-aircraft")).run([trial], 1)


@pytest.mark.parametrize(
    ("how", "message"), [(signal.SIGSEGV, "crashed .Segmentation fault"), (signal.SIGALRM, "hung")]
)
@pytest.mark.slow
def test_a_crash_or_hang_is_an_error_that_leaves_no_process(how, message):
    before = children()

    def strike():
        victims = wait_until(lambda: children() - before)
        time.sleep(0.3)
        os.kill(victims.pop(), how)

    threading.Thread(target=strike).start()
    with pytest.raises(RunError, match=f"jsbsim {message}"):
        mavevo.evaluate("bundled:j3cub-reach", sim="jsbsim", episodes=1000, jobs=2)
    wait_until(lambda: children() == before, 5)


def test_work_that_stops_calling_in_is_ended_by_the_alarm():
    worker = Remote("it", __import__, "signal")
    assert 0 < worker.call("alarm", 0) <= remote._PATIENCE_SECONDS
    worker.close()


def test_a_plugin_that_did_not_load_is_an_error():
    worker = Remote("it", __import__, "os")
    with pytest.raises(RunError, match=r"it is incomplete.*Failed to load system plugin"):
        worker.call("write", 2, b"\x1b[1;31m[Err] [a.cc:1] \x1b[0mFailed to load system plugin\n")
    worker.close()


@pytest.mark.slow
def test_a_studys_last_stage_runs_elsewhere_and_resumes(tmp_path):
    few = {"validation_episodes": 1, "heldout_episodes": 2, "candidates": 1}
    last = {"task": "reach", "sim": "jsbsim", "generations": 1, "energy": 20, "episodes": 1}
    study = {
        "replicates": 1,
        "optimizer": {"name": "paper", "population": 3, "parents": 2, "elites": 1, "immigrants": 0},
        "stages": {
            "reach": {"vehicle": "j3cub", "generations": 5},
            "last": last | {"assessment": few},
        },
        "treatments": {"only": ["reach", "last"]},
    }
    assert run(study, tmp_path / "a")["cells"][-1]["heldout_episodes"] == 2
    assert "j3cub in jsbsim" in (tmp_path / "a/report.html").read_text()
    longer = ["stages.last.generations=2"]
    run(tmp_path / "a/study.yaml", tmp_path / "a", overrides=longer)
    run(study, tmp_path / "b", overrides=longer, jobs=1)
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")
    with pytest.raises(InputError, match="sim was jsbsim and is now gazebo"):
        run(
            study,
            tmp_path / "a",
            overrides=[*longer, "stages.last.sim=gazebo", "stages.last.vehicle=j3cub"],
        )


def test_calibration_finds_the_ideal_aircraft_and_overwrites_nothing(tmp_path):
    bag, out = ROOT / "test/stored/0.1.0/bags/flight", tmp_path / "own.yaml"
    assert command("calibrate", bag, "--out", out).returncode == 0
    fitted = load_vehicle(out)
    assert (fitted.speed, fitted.turn_rate) == pytest.approx((20, 60), rel=0.01)
    assert fitted.lag + fitted.delay < 0.01
    with pytest.raises(InputError, match="exists"):
        mavevo.calibrate(bag, out)
    (link := tmp_path / "link.yaml").symlink_to(tmp_path / "absent.yaml")
    with pytest.raises(InputError, match="is a symbolic link"):
        mavevo.calibrate(bag, link)
    with pytest.raises(InputError, match="too little turning"):
        mavevo.calibrate(bag.with_name("forage"))
