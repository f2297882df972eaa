"""A pilot and a failsafe have priority over mavevo's mode requests."""

from contextlib import ExitStack

import pytest

from autopilot import AUTOPILOTS
from mavevo.vehicles.autopilots.handover import Phase
from mavevo.vehicles.autopilots.mode_arbiter import ModeArbiter
from mode_timings import POLL_INTERVAL, LinkSimulation

pytestmark = pytest.mark.parametrize("name", AUTOPILOTS)


@pytest.fixture
def simulation(name):
    with ExitStack() as stack:
        simulation = LinkSimulation(stack, name, seed=AUTOPILOTS.index(name))
        yield simulation
    assert simulation.autopilot.violations == []


def engage(simulation):
    simulation.run(1.5, ticket=1)
    assert simulation.handover.phase is Phase.COMMANDING
    simulation.autopilot.mode_requests.clear()


def get_objections(simulation):
    return "; ".join(simulation.handover.list_objections())


@pytest.mark.slow
def test_only_request_in_flight_meets_action_in_1000_timings(simulation):
    trials = [simulation.run_trial() for _ in range(1000)]
    assert all(sum(trial.phase is phase for trial in trials) > 80 for phase in Phase)
    # Each direction of the link rounds its latency up to a whole poll interval.
    raced = [trial for trial in trials if trial.request_delay is not None]
    assert [t for t in raced if t.request_delay > 2 * (t.latency + POLL_INTERVAL) + 1e-6] == []
    assert all(trial.preserved for trial in trials if trial.request_delay is None)
    assert len(raced) > 40
    # ArduPilot never reports a mode that a request replaces within the same loop.
    assert all(t.reported or t.loss or t.request_delay < 1.5 * POLL_INTERVAL for t in raced)
    assert all(trial.preserved and trial.latched for trial in raced if trial.reported)


@pytest.mark.parametrize("action", ["pilot", "failsafe"])
@pytest.mark.parametrize("entering", [True, False])
@pytest.mark.parametrize("uplink_delay", [0.03, 0.5])
def test_mode_displaced_by_request_in_flight_is_restored(
    simulation, monkeypatch, action, entering, uplink_delay
):
    autopilot = simulation.autopilot
    autopilot.parameters["COM_OF_LOSS_T"] = 1.0  # PX4 would otherwise reject the late request
    if not entering:
        engage(simulation)
    sent_modes, send_request = [], ModeArbiter._send_request

    def send_delayed_request(arbiter, mode):  # later packets queue behind it, and arrive with it
        simulation.latency = 0.0 if sent_modes else uplink_delay
        sent_modes.append(mode)
        send_request(arbiter, mode)
        simulation.latency = 0.0

    monkeypatch.setattr(ModeArbiter, "_send_request", send_delayed_request)
    for _ in range(200):
        if not sent_modes:
            simulation.step(ticket=int(entering))
    expected_mode = simulation.apply_action(action)
    simulation.run(uplink_delay + 0.15, ticket=int(entering))
    assert autopilot.is_in(expected_mode)
    simulation.run(2, ticket=int(entering))
    displacing_mode = "control" if entering else "safe"
    assert sent_modes == [autopilot.modes[displacing_mode], autopilot.modes[expected_mode]]
    assert "was in flight" in get_objections(simulation)


def test_no_mode_is_requested_without_telemetry(simulation):
    engage(simulation)
    receive_message = simulation.transport.recv_msg
    simulation.transport.recv_msg = lambda: None
    simulation.run(0.7, ticket=1)
    assert simulation.handover.phase is Phase.LEAVING
    assert simulation.now - simulation.autopilot.setpoint_at > 0.1
    simulation.autopilot.select_mode("manual")
    simulation.run(1)

    # The backlog starts with answers to probes that show the control mode, and arrives slowly.
    def receive_one_message():
        simulation.transport.recv_msg = lambda: None
        return receive_message()

    for _ in range(400):
        simulation.transport.recv_msg = receive_one_message
        simulation.step()
    assert simulation.autopilot.mode_requests == []
    assert "a pilot or a failsafe selected" in get_objections(simulation)


def test_safe_mode_is_requested_when_telemetry_returns(simulation):
    engage(simulation)
    simulation.loss = 1.0
    simulation.run(0.7, ticket=1)
    simulation.loss = 0.0
    simulation.run(0.15, ticket=1)
    assert simulation.autopilot.is_in("safe")


def test_slow_link_is_never_commanded(simulation):
    simulation.latency = 0.16
    simulation.run(4, ticket=1)
    assert simulation.autopilot.mode_requests == []
    assert "heartbeat request within 0.3 s" in get_objections(simulation)


def test_failsafe_in_safe_mode_prevents_entry(simulation):
    simulation.autopilot.select_mode("safe")
    simulation.run(0.05)
    simulation.autopilot.failsafe = True
    simulation.run(2, ticket=1)
    assert simulation.autopilot.mode_requests == []
    assert "an active failsafe" in get_objections(simulation)


def test_rejected_entry_is_not_repeated(simulation):
    simulation.autopilot.obeys_modes = False
    simulation.run(1.2, ticket=1)
    assert "it did not enter" in get_objections(simulation)
    simulation.run(2, ticket=1)
    assert simulation.autopilot.mode_requests == [simulation.autopilot.modes["control"]]


def test_pilot_is_noticed_before_next_periodic_heartbeat(simulation):
    engage(simulation)
    simulation.autopilot.select_mode("manual")
    simulation.step(ticket=1)
    assert simulation.handover.phase is Phase.IDLE


def test_two_lost_heartbeats_at_1_hz_do_not_end_engagement(simulation):
    engage(simulation)
    channel, send = simulation.autopilot._mav, simulation.autopilot._mav.send
    channel.send = lambda message, **_: message.get_type() == "HEARTBEAT" or send(message)
    simulation.run(2.05, ticket=1)
    channel.send = send
    simulation.run(1.5, ticket=1)
    assert simulation.handover.phase is Phase.COMMANDING
