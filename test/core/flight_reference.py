"""The flight model in plain float64 NumPy, with the library's own maths.

It shares no code with the core: attitudes are matrices, and the goal tries every direction.
Arrays may have any leading axes, so that a thousand episodes take about a second.
"""

import itertools

import numpy as np

X, Y, Z = np.eye(3)


def rotation(axis, angle):
    """Right-handed, by Rodrigues' formula."""
    skew = np.array([[0, -axis[2], axis[1]], [axis[2], 0, -axis[0]], [-axis[1], axis[0], 0]])
    angle = np.asarray(angle)[..., None, None]
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * (skew @ skew)


def length(vector):
    return np.sqrt(np.einsum("...i,...i", vector, vector))


def gray(bin_number):
    bin_number = np.minimum(np.floor(bin_number), 15).astype(int)
    return [(bin_number ^ (bin_number >> 1)) >> bit & 1 for bit in range(4)]


def elevation(vector):
    return np.arctan2(vector[..., 2], length(vector[..., :2]))


def sense(task, architecture, position, frame, goal):
    """`frame` has the columns forward, left and up."""
    offset, nose = goal - position, frame[..., 0]
    distance, (x, y), (ahead_x, ahead_y) = length(offset), offset.T[:2], nose.T[:2]
    bearing = np.arctan2(ahead_x * y - ahead_y * x, ahead_x * x + ahead_y * y).T / np.pi
    angles = [bearing, (elevation(offset) - elevation(nose)) / np.pi][: min(architecture.axes, 2)]
    roll = [np.arctan2(frame[..., 2, 1], frame[..., 2, 2]) / np.pi] * (architecture.axes == 3)
    if not architecture.discrete:
        return np.stack([distance / task.distance_scale, *angles, *roll], axis=-1)
    bins = [distance / task.distance_bin, *(8 * (angle + 1) for angle in angles)]
    bits = [bit for number in bins for bit in gray(number)]
    return np.stack([*bits, *(np.round(8 * r) / 8 for r in roll)], axis=-1)


def think(architecture, genome, inputs):
    values, weights = np.asarray(inputs, float), np.asarray(genome, float)
    for neurons in filter(None, [architecture.hidden, *architecture.deeper, architecture.axes + 1]):
        layer, weights = np.split(weights, [neurons * (values.shape[-1] + 1)], axis=-1)
        layer = layer.reshape(*layer.shape[:-1], neurons, -1)
        sums = np.einsum("...ni,...i", layer[..., :-1], values) + layer[..., -1]
        values = np.tanh(sums)
    return np.concatenate([values[..., :-1], sums[..., -1:]], axis=-1)


def rotate(task, frame, commands):
    angles = np.moveaxis(np.radians(task.max_turn) * np.asarray(commands, float), -1, 0)
    has_roll = len(angles) == 3
    frame = frame @ rotation(Z, angles[0]) if has_roll else rotation(Z, angles[0]) @ frame
    if len(angles) > 1:
        frame = frame @ rotation(Y, -angles[1])
    return frame @ rotation(X, angles[2] - angles[0]) if has_roll else frame


def directions(planar):
    grid = np.array([d for d in itertools.product([-1, 0, 1], repeat=3) if any(d)])
    grid = grid[grid[:, 2] == 0] if planar else grid
    return grid / np.linalg.norm(grid, axis=1, keepdims=True)


def flee(task, architecture, goal, position):
    moves = task.speed * task.goal_speed * directions(architecture.axes == 1)
    options = goal[..., None, :] + moves
    inside = (options >= task.goal_margin) & (options <= np.array(task.volume) - task.goal_margin)
    gaps = np.where(inside.all(axis=-1), length(options - position[..., None, :]), -1)
    return goal + moves[gaps.argmax(axis=-1)]


def episodes(task, architecture, genomes, starts):
    """Each measure by name, for one genome and one start an episode."""
    count, crew, radius = len(starts), task.crew, task.goal_radius
    starts, genomes = np.asarray(starts, float), np.asarray(genomes, float)
    goal, poses = starts[:, None, :3], starts[:, 3 : 3 + 4 * crew].reshape(count, crew, 4)
    position, frame = poses[..., :3], rotation(Z, np.pi * poses[..., 3])
    first = length(goal - position)
    closest, signalled_at, steps = first.copy(), np.full_like(first, np.nan), np.zeros(count)
    success, last_arrival = np.zeros(count, bool), np.full(count, -np.inf)
    flying, live = np.ones((count, crew), bool), np.arange(count)
    previous = np.zeros((count, crew, architecture.axes))
    square_sum, change_sum, command_count = np.zeros((3, count, crew))
    for step in range(task.energy):
        steps[live] += flying.sum(axis=1)
        distance = length(goal - position)
        closest[live] = np.minimum(closest[live], np.where(flying, distance, np.inf))
        inputs = sense(task, architecture, position, frame, goal)
        claimed = step - last_arrival[live] <= getattr(task, "claim_window", 0)
        if crew > 1:
            near = length(position[:, :, None] - position[:, None]) <= task.teammate_range
            near = (near & flying[:, None] & ~np.eye(crew, dtype=bool)).any(axis=-1)
            inputs = np.dstack([inputs, near, np.broadcast_to(claimed[:, None], near.shape)])
        outputs = think(architecture, genomes[:, None], inputs)
        signals = flying & (outputs[..., -1] > 0)
        signalled_at[live] = np.where(signals, distance, signalled_at[live])
        arrivals = (signals & (distance <= radius)).sum(axis=1)
        success[live] |= arrivals >= np.where(claimed, 1, min(crew, 2))
        last_arrival[live[arrivals > 0]] = step

        commands, executed = outputs[..., :-1], flying & ~signals
        square_sum[live] += executed * np.mean(commands**2, axis=-1)
        change_sum[live] += executed * np.mean(abs(commands - previous[live]), axis=-1)
        command_count[live] += executed
        previous[live] = commands

        frame = rotate(task, frame, commands)
        position = position + task.speed * frame[..., 0]
        flying = flying & ~signals & ((position >= 0) & (position <= task.volume)).all(axis=-1)
        if task.name == "follow":
            chased, goal = distance < task.flee_distance, goal.copy()
            goal[chased] = flee(task, architecture, goal[chased], position[chased])
        if not (kept := flying.any(axis=1)).all():
            live, goal, position, frame, flying, genomes = (
                array[kept] for array in (live, goal, position, frame, flying, genomes)
            )
        if not len(live):
            break
    arrived = signalled_at <= radius
    by_aircraft = {
        "progress": np.nan_to_num(first - signalled_at),
        "approach": 1 - np.maximum(closest - radius, 0) / np.maximum(first - radius, radius),
        "nearness": radius / np.maximum(closest, radius),
        "precision": np.nan_to_num(radius / np.maximum(signalled_at, radius)),
        "arrivals": arrived,
        "command_effort": square_sum / np.maximum(command_count, 1),
        "command_change": change_sum / np.maximum(command_count, 1),
    }
    totals = {"success": success, "half_success": arrived.any(axis=1) & ~success, "steps": steps}
    return totals | {name: values.mean(axis=1) for name, values in by_aircraft.items()}
