"""Choosing among the ways to round a network, and mending its readout where there is no data to fit that on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lavasp.deploy.headroom import neuron_reach
from lavasp.deploy.loss import spike_count_error
from lavasp.deploy.rounding import Rounded, in_floating_point, round_network
from lavasp.deploy.targets import Target
from lavasp.engine import desnn, ridge
from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.neurons import Lif
from lavasp.network.readouts import DesnnReadout, LinearReadout, Readout
from lavasp.network.trials import Trials

# Shares of the largest weight that may become the largest mantissa. Eight bits are fine enough without clipping.
_CLIP_SHARES = np.geomspace(1, 0.2, 12).tolist()
# Shares of the neurons that may be weakened, so that the rest keep finer weights in a narrow state.
_WEAKENED_SHARES = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)


def activity_on_lines(network: Network, lines: Trials) -> Activity:
    return Simulator(network).layer.run(lines, network.readout.n_windows)


def best_rounding(
    trained: Network, target: Target, weight_bits: int, prune: float, lines: Trials
) -> tuple[Network, dict[str, Any]]:
    """The rounded network whose spike counts on these input lines follow the trained one's best, and its report."""
    exact = in_floating_point(trained)
    weights = exact.synapses.weight.copy()
    live = np.flatnonzero(weights)
    smallest = live[np.argsort(np.abs(weights[live]), kind="stable")[: int(prune * len(live))]]
    weights[smallest] = 0
    pruned = replace(exact, synapses=replace(exact.synapses, weight=weights))

    candidates = list(_candidates(pruned, target, weight_bits))
    best, n_weakened = candidates[0]
    if len(candidates) > 1:
        wanted = activity_on_lines(exact, lines)
        errors = [spike_count_error(wanted, activity_on_lines(one.network, lines)) for one, _ in candidates]
        best, n_weakened = candidates[int(np.argmin(errors))]
    mantissas = best.network.synapses.weight
    if len(live) and not mantissas.any():
        raise InputError(f"Every weight rounds to zero on {target.name}. It needs more weight, input or state bits.")
    return best.network, {
        "weight_scale": best.weight_scale,
        "weight_exponent": getattr(best.network.neurons, "weight_exponent", 0),
        "weights_pruned": len(smallest),
        "weights_clipped": best.n_clipped,
        "weights_rounded_to_zero": int(np.count_nonzero((mantissas == 0) & (weights != 0))),
        "neurons_weakened": n_weakened,
    }


def _candidates(network: Network, target: Target, weight_bits: int) -> Iterator[tuple[Rounded, int]]:
    """Roundings, each with the number of neurons that it weakens."""
    for clip_share in _CLIP_SHARES[: 1 if weight_bits == 8 else None]:
        yield round_network(network, target, weight_bits, clip_share), 0
    if not (target.is_narrower_than_loihi and isinstance(network.neurons, Lif)):
        return
    # One scale holds for all neurons, so the few that could overflow soonest would leave the rest no weights.
    reach, synapses = neuron_reach(network, target), network.synapses
    for share in _WEAKENED_SHARES if np.isfinite(reach).all() else ():
        factors = np.minimum(np.quantile(reach, 1 - share) / np.maximum(reach, 1e-30), 1)
        weakened = replace(network, synapses=replace(synapses, weight=synapses.weight * factors[synapses.neuron]))
        yield round_network(weakened, target, weight_bits), int(np.count_nonzero(factors < 1))


def recentred(readout: Readout, before: Activity, after: Activity) -> Readout:
    """The readout, moved by the mean shift that rounding causes in its input. That shift is most of the damage."""
    if isinstance(readout, LinearReadout):
        shift = (ridge.logits(readout, after) - ridge.logits(readout, before)).mean(axis=0)
        return replace(readout, intercept=readout.intercept - shift)
    if isinstance(readout, DesnnReadout):
        shift = (desnn.weights_for(readout, after) - desnn.weights_for(readout, before)).mean(axis=0)
        return replace(readout, prototypes=readout.prototypes + shift)
    return readout
