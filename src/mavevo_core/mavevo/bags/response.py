"""Output-error fit of a gain, a first-order lag and a delay, from a commanded rate to its integral.

The model is driven by the commands alone, and compared with the measured angle or distance. No
measurement is differentiated, so measurement noise is not amplified.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.signal import lfilter

from mavevo.arrays import Floats

_WINDOW_SECONDS = 4.0  # each window has its own offset, so that disturbances do not accumulate
_MAX_LAG, _MAX_DELAY = 10.0, 2.0  # seconds; the limits of a profile
_INITIAL_LAGS, _INITIAL_DELAYS = (0.1, 0.4, 1.5), (0.02, 0.3, 0.7, 1.4)
_OUTLIER_SCALE = 3.0  # times the median absolute residual


class Segment(NamedTuple):
    """One uninterrupted period of control. Every array has one value for each step."""

    times: Floats  # seconds, increasing
    commanded: Floats  # the integral of the commanded rate, up to each time
    measured: Floats
    valid: NDArray[np.bool_]  # whether `measured` is to be compared with the model


class Response(NamedTuple):
    """`lag` and `delay` are in seconds, beyond the one step that any command takes."""

    gain: float
    lag: float
    delay: float
    explained: float  # the fraction of the measurement's variance within the windows


def fit_response(segments: Sequence[Segment], with_delay: bool) -> Response:
    """Fit all `segments` at once. Each must have a valid step, and at least two steps."""
    period = float(np.median(np.concatenate([np.diff(segment.times) for segment in segments])))

    def compute_residuals(values: Sequence[float] | Floats) -> Floats:
        gain, lag, delay = (*values, 0.0)[:3]
        return np.concatenate([_compute_errors(s, period, gain, lag, delay) for s in segments])

    # A periodic command gives the delay local minima, so the search starts from a coarse grid.
    count = 3 if with_delay else 2
    grid = {start[:count] for start in product([1.0], _INITIAL_LAGS, _INITIAL_DELAYS)}
    initial = min(sorted(grid), key=lambda start: np.abs(compute_residuals(start)).sum())
    bounds = [0.05, 0, 0][:count], [3, _MAX_LAG, _MAX_DELAY][:count]
    fit = least_squares(compute_residuals, initial, bounds=bounds)
    outlier_scale = max(_OUTLIER_SCALE * float(np.median(np.abs(fit.fun))), 1e-6)
    fit = least_squares(
        compute_residuals, fit.x, bounds=bounds, loss="cauchy", f_scale=outlier_scale
    )
    gain, lag, delay = (*fit.x.tolist(), 0.0)[:3]
    variance = max(float(np.mean(compute_residuals([0.0, lag, delay]) ** 2)), 1e-12)
    return Response(gain, lag, delay, 1 - float(np.mean(fit.fun**2)) / variance)


def _compute_errors(
    segment: Segment, period: float, gain: float, lag: float, delay: float
) -> Floats:
    """Return the model's error at each valid step, less what the unknown initial state explains."""
    times = segment.times - segment.times[0]
    grid = np.arange(0, times[-1] + period, period)
    smoothing, valid_times = period / (period + lag), times[segment.valid]
    windows = ((valid_times - valid_times[0]) // _WINDOW_SECONDS).astype(int)
    window_sizes = np.bincount(windows)[windows]

    def remove_offsets(values: Floats) -> Floats:
        centred: Floats = values - np.bincount(windows, values)[windows] / window_sizes
        return centred

    def apply_lag(target: Floats) -> Floats:
        lagged = lfilter([smoothing], [1, smoothing - 1], target)
        sampled: Floats = np.interp(valid_times, grid, lagged)
        return sampled

    target = np.interp(grid - delay, times, segment.commanded - segment.commanded[0])
    errors = remove_offsets(gain * apply_lag(target) - segment.measured[segment.valid])
    # The vehicle may be turning as control begins, as in a loiter. This is that rate's response.
    coasting = remove_offsets(apply_lag(np.minimum(grid, delay) + lag * (grid > 0)))
    # The constant keeps the projection continuous where the lag and the delay vanish.
    residuals: Floats = errors - coasting * (coasting @ errors) / (coasting @ coasting + 1e-6)
    return residuals
