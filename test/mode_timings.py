"""Engagements on a simulated link and clock, with a pilot or a failsafe acting at a random time."""

import math
import random
from collections import deque
from contextlib import closing
from dataclasses import dataclass

from pymavlink.dialects.v20 import all as mavlink

from autopilot import Autopilot, free_port
from mavevo.control.frames import Motion
from mavevo.vehicles.autopilots.handover import Handover, Phase
from mavevo.vehicles.autopilots.mavlink_backend import MavlinkBackend
from mavevo.vehicles.profile import load_vehicle
from mavevo.vehicles.site import load_site

POLL_INTERVAL = 0.01  # the MAVLink node's
SETPOINT_INTERVAL = 0.05
SITE = load_site("ardupilot-sitl")
ACTIONS = ("pilot", "failsafe")


class SimulatedChannel(mavlink.MAVLink):
    """One direction of an ordered link with latency and loss. Messages are not serialised."""

    def __init__(self, simulation, component):
        super().__init__(None, 1, component)
        self._simulation, self._queue = simulation, deque()

    def send(self, message, force_mavlink1=False):
        simulation = self._simulation
        if simulation.random.random() >= simulation.loss:
            message._header.srcSystem = self.srcSystem
            message._header.srcComponent = self.srcComponent
            if self.srcComponent == 1 and hasattr(message, "custom_mode"):
                simulation.reported_modes.add(message.custom_mode)
            self._queue.append((simulation.now + simulation.latency, message))

    def receive_message(self):
        if self._queue and self._queue[0][0] <= self._simulation.now:
            return self._queue.popleft()[1]
        return None


@dataclass
class Trial:
    action: str
    phase: Phase  # of the hand-over when the action occurred
    latency: float  # one way, in seconds
    loss: float  # probability for each packet
    request_delay: float | None  # from the action until the next mode request was executed
    reported: bool  # whether any report of the action's mode was delivered
    preserved: bool  # whether the action was in effect at the end
    latched: bool


class LinkSimulation:
    """A `Handover` and a fake autopilot, stepped as the MAVLink node steps them."""

    def __init__(self, stack, name, seed=0):
        self.random, self.now, self.latency, self.loss = random.Random(seed), 100.0, 0.0, 0.0
        self.reported_modes = set()
        port = free_port()
        vehicle = load_vehicle(name, [f"connection=udpin:127.0.0.1:{port}"])
        self.backend = stack.enter_context(closing(MavlinkBackend(vehicle, SITE)))
        self.transport = self.backend.connection._transport
        self.autopilot = stack.enter_context(closing(Autopilot(name, port)))
        uplink, downlink = SimulatedChannel(self, 191), SimulatedChannel(self, 1)
        self.transport.mav, self.transport.recv_msg = uplink, downlink.receive_message
        self.autopilot._mav = downlink
        self.autopilot.receive_messages = lambda: iter(uplink.receive_message, None)
        self.handover = Handover(self.backend)
        self._motion, self._ticket, self._update_time = Motion(vehicle.speed), 0, -math.inf
        self.run(3, time_step=SETPOINT_INTERVAL)

    def step(self, ticket=0, time_step=POLL_INTERVAL):
        self.now += time_step
        self.autopilot.step(self.now)
        self.handover.poll(self.now)
        if self.now - self._update_time > SETPOINT_INTERVAL - 1e-6:
            self._update_time = self.now
            self.handover.update(ticket, self._motion, self.now)

    def run(self, duration, ticket=0, time_step=POLL_INTERVAL):
        for _ in range(round(duration / time_step)):
            self.step(ticket, time_step)

    def apply_action(self, action):
        """Return the name of the mode that `action` selects."""
        if action == "pilot":
            self.autopilot.select_mode("manual")
            return "manual"
        self.autopilot.trigger_failsafe()
        return "return"

    def run_trial(self):
        """Engage and stop, with one action at a random time from entering until after leaving."""
        autopilot, generator = self.autopilot, self.random
        self._reset_trial()
        self.latency, self.loss = generator.uniform(0, 0.04), generator.choice((0, 0.02, 0.1))
        self._ticket += 1
        # PX4 needs a second of setpoints first. No mode request is due, so the steps are long.
        lead_time = 1.0 * autopilot.px4
        start_time = self.now + lead_time
        stop_time = start_time + generator.uniform(0.05, 0.8)
        action, action_time = (
            generator.choice(ACTIONS),
            generator.uniform(start_time, stop_time + 0.3),
        )
        if generator.random() < 0.1:
            action_time = generator.uniform(self.now, start_time)

        def advance(end_time):
            while self.now < end_time:
                active = self.now >= start_time and (
                    self.handover.phase is not Phase.IDLE or self.now < stop_time
                )
                time_step = POLL_INTERVAL if active else SETPOINT_INTERVAL
                self.step(self._ticket if self.now < stop_time else 0, time_step)
                yield

        for _ in advance(action_time):
            pass
        phase, request_count = self.handover.phase, len(autopilot.mode_requests)
        self.reported_modes.clear()
        expected_mode, action_time, request_delay = self.apply_action(action), self.now, None
        end_time = max(stop_time, action_time + 2 * self.latency) + POLL_INTERVAL
        for _ in advance(end_time + 4):
            if request_delay is None and len(autopilot.mode_requests) > request_count:
                request_delay = self.now - action_time
            if self.now > end_time and self.handover.phase is Phase.IDLE:
                break
        self.run(SETPOINT_INTERVAL, time_step=SETPOINT_INTERVAL)  # deliver any request in flight
        preserved = autopilot.is_in(expected_mode)
        reported = autopilot.modes[expected_mode] in self.reported_modes
        latched = self.handover.latch is not None
        return Trial(
            action, phase, self.latency, self.loss, request_delay, reported, preserved, latched
        )

    def _reset_trial(self):
        self.latency = self.loss = 0.0
        self.autopilot.select_mode(self.random.choice(("start", "safe")))
        self.autopilot.failsafe = False
        self.handover.reset()
        self.step(time_step=SETPOINT_INTERVAL)
        while self.handover.list_objections() or self.backend._monitor.mode != self.autopilot.mode:
            self.step(time_step=SETPOINT_INTERVAL)
            self.handover.reset()
