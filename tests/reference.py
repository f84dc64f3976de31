"""The equations in plain NumPy, written without looking at how the kernels arrange them."""

import numpy as np

from lavasp.network.neurons import FixedLif


def encode(encoder, trial):
    lines = []
    for source, lag, centre, height in zip(
        encoder.source, encoder.lag_steps, encoder.centre, encoder.rung_height, strict=True
    ):
        x = trial[source].astype(float)
        signal = x - (x[np.maximum(np.arange(len(x)) - lag, 0)] if lag else centre)
        rungs = height * np.arange(1, encoder.n_rungs + 1)[:, None]
        lines += [(signal > rungs).sum(axis=0), (signal < -rungs).sum(axis=0)]
    return np.array(lines)


class Neurons:
    def __init__(self, neurons):
        self.neurons, self.v, self.dead = neurons, np.zeros(len(neurons)), np.zeros(len(neurons))

    def step(self, drive):
        n = self.neurons
        if isinstance(n, FixedLif):
            v = np.trunc(self.v * (4096 - n.decay) / 4096) + 64 * np.floor(drive * 2.0**n.weight_exponent)
            v = np.clip(v + n.bias_mantissa * 2**n.bias_exponent, 1 - 2**23, 2**23 - 1)
            threshold = 64 * n.threshold_mantissa
        else:
            v, threshold = self.v * (1 - n.decay) + drive + n.bias, n.threshold
        fired = (v > threshold) & (self.dead == 0)
        self.v = np.where(fired | (self.dead > 0), 0, v)
        self.dead = np.where(fired, n.dead_steps, np.maximum(self.dead - 1, 0))
        return fired


def raster(synapses, neurons, lines):
    n_steps = lines.shape[1]
    drive = np.zeros((len(neurons), n_steps + 63))
    for line, neuron, weight, delay in zip(
        synapses.line, synapses.neuron, synapses.weight, synapses.delay_steps, strict=True
    ):
        drive[neuron, delay : delay + n_steps] += float(weight) * lines[line]
    state = Neurons(neurons)
    return np.array([state.step(drive[:, step]) for step in range(n_steps)]).T


def learn(weights, neurons, rule, trials):
    """STDP from lists of spike times, with no traces. A spike at step t follows the input of step t - 1."""
    w, bound = weights.astype(float), rule.weight_bound
    recent, clock = np.zeros(len(neurons)), 0

    def pairing(now, own_times, other_times):
        if rule.pairing == "adjacent":
            other_times = [t for t in other_times[-1:] if t > max(own_times[:-1], default=-1)]
        return sum(np.exp((t - now) / rule.tau_steps) for t in other_times if t < now)

    for lines in trials:
        state, fired = Neurons(neurons), np.zeros(len(neurons), bool)
        pre, post = [[] for _ in lines], [[] for _ in fired]
        for step, spiking in enumerate(lines.T):
            for times, spikes in ((pre, spiking), (post, fired)):
                for index in np.flatnonzero(spikes):
                    times[index].append(step)
            for j in np.flatnonzero(fired):
                gains = np.array([pairing(step, post[j], times) for times in pre])
                w[:, j] = np.minimum(w[:, j] + rule.potentiation * gains, bound)
            drive = spiking @ w
            for i in np.flatnonzero(spiking):
                losses = np.array([pairing(step, pre[i], times) for times in post])
                w[i] = np.maximum(w[i] - rule.depression * losses, -bound)
            recent, clock = recent + fired, clock + 1
            if clock % rule.homeostasis_steps == 0:
                shortfall = rule.target_rate * rule.homeostasis_steps - recent
                w, recent = np.clip(w + rule.homeostasis_gain * shortfall, -bound, bound), 0 * recent
            fired = state.step(drive)
    return w


def desnn(spikes, modulation, drift_up, drift_down):
    weights, rank = np.zeros(len(spikes)), 0
    started = np.zeros(len(spikes), bool)
    for fired in spikes.T:
        weights[started] += np.where(fired[started], drift_up, -drift_down)
        new = fired & ~started
        weights[new] = modulation**rank
        started, rank = started | new, rank + new.any()
    return weights


def izhikevich_spike_steps(current_pa, step_ms, n_steps):
    """The paper's equations in millivolts and picoamperes, by forward Euler in float64."""
    v, u, steps = -60.0, 0.0, []
    for step in range(n_steps):
        v, u = (
            v + step_ms * (0.7 * (v + 60) * (v + 40) - u + current_pa) / 100,
            u + step_ms * 0.03 * (-2 * (v + 60) - u),
        )
        if v > 35:
            v, u, steps = -50.0, u + 100, [*steps, step]
    return steps


def fixed_izhikevich_spike_steps(n, drives):
    """`FixedIzhikevich`'s docstring in Python's unbounded integers, which would show a 32-bit overflow."""

    def scale(a, b):
        return (1 if a >= 0 else -1) * (abs(a) * b // 4096)

    def saturate(a):
        return max(1 - 2**23, min(a, 2**23 - 1))

    x, u, steps = 0, 0, []
    for step, drive in enumerate(drives):
        current = 64 * int(np.floor(drive * 2.0**n.weight_exponent)) + int(n.bias[0])
        x, u = (
            saturate(x + scale((x >> 8) * ((x - n.threshold) >> 8) >> 6, n.curvature) - u + current),
            u + ((scale(x, n.coupling) >> 8) - scale(u, n.recovery_rate) + 8 >> 4),
        )
        if x > n.peak:
            x, u, steps = n.reset, u + n.jump, [*steps, step]
        u = saturate(u)
    return steps
