"""`reach` on architecture 10 in JAX: float32, with all episodes stepped together in one loop."""

import jax
import jax.numpy as jnp

MAX_TURN = jnp.radians(3.0)
VOLUME = jnp.array([1000.0, 1500.0, 600.0])
type State = tuple[jax.Array, ...]


def _wrap(angle: jax.Array) -> jax.Array:
    return angle - 2 * jnp.pi * jnp.round(angle / (2 * jnp.pi))


@jax.jit
def fly(genomes: jax.Array, starts: jax.Array, energy: int) -> State:
    """Each episode's steps, closest distance, and distance at the signal: infinite with none."""
    hidden, output = genomes[:, :40].T.reshape(10, 4, -1), genomes[:, 40:].T.reshape(3, 11, -1)
    goal = starts[:, :3].T

    def step(state: State) -> State:
        tick, flying, position, yaw, pitch, steps, closest, signalled = state
        dx, dy, dz = goal - position
        ground = dx * dx + dy * dy
        distance = jnp.sqrt(ground + dz * dz)
        inverted = jnp.abs(pitch) > jnp.pi / 2
        bearing = _wrap(jnp.arctan2(dy, dx) - yaw + jnp.pi * inverted)
        climb = jnp.where(inverted, jnp.copysign(jnp.pi, pitch) - pitch, pitch)
        elevation = jnp.arctan2(dz, jnp.sqrt(ground)) - climb
        inputs = distance / 1900, bearing / jnp.pi, elevation / jnp.pi
        activity = jnp.tanh(sum(hidden[:, i] * inputs[i] for i in range(3)) + hidden[:, 3])
        sums = sum(output[:, unit] * activity[unit] for unit in range(10)) + output[:, 10]
        signal = sums[2] > 0
        yaw = _wrap(yaw + jnp.tanh(sums[0]) * MAX_TURN)
        pitch = _wrap(pitch + jnp.tanh(sums[1]) * MAX_TURN)
        level = jnp.cos(pitch)
        position += 2 * jnp.stack([level * jnp.cos(yaw), level * jnp.sin(yaw), jnp.sin(pitch)])
        inside = jnp.all((position >= 0) & (position <= VOLUME[:, None]), axis=0)
        closest = jnp.where(flying, jnp.minimum(closest, distance), closest)
        signalled = jnp.where(flying & signal, distance, signalled)
        steps += flying
        return tick + 1, flying & ~signal & inside, position, yaw, pitch, steps, closest, signalled

    zeros, far = jnp.zeros(len(starts)), jnp.full(len(starts), jnp.inf, jnp.float32)
    first = 0, zeros == 0, starts[:, 3:6].T, starts[:, 6], zeros, zeros, far, far
    return jax.lax.while_loop(lambda state: (state[0] < energy) & state[1].any(), step, first)[5:]


def run(genomes: jax.Array, starts: jax.Array) -> tuple[int, int]:
    """Live steps and successes. A row of `starts` is a goal, a position and a heading."""
    steps, _, signalled = fly(genomes, starts, 5000)
    return int(steps.astype(int).sum()), int((signalled <= 15).sum())
