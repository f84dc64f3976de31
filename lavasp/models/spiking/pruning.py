"""The pool of neurons under trial, and pruning it by usefulness."""

import numpy as np

from lavasp.engine import ridge
from lavasp.engine.ridge import Features, Targets
from lavasp.errors import InputError
from lavasp.models.spiking.growth import Taps
from lavasp.network.fields import Array

_SURVIVING_SHARE = 0.7


class Pool:
    def __init__(self, taps: Taps, features: Features, targets: Targets, signal_spikes: Array) -> None:
        """`signal_spikes` is (trials, signals). The ridge is chosen now, before pruning can flatter the neurons."""
        self.taps, self.features, self.targets, self._signal_spikes = taps, features, targets, signal_spikes
        self._gram = features.gram()
        self.penalty, self.temperature = ridge.choose_settings(*np.linalg.eigh(self._gram.astype(np.float32)), targets)

    def __len__(self) -> int:
        return len(self.taps.decay)

    def add(self, taps: Taps, features: Features) -> None:
        self.taps = Taps(*map(np.concatenate, zip(self.taps, taps, strict=True)))
        self.features = Features(*map(np.concatenate, zip(self.features, features, strict=True)))
        self._gram += features.gram()

    def usefulness(self) -> Array:
        """The readout's weight on each neuron, times what the neuron says of the classes on its own.

        Weight alone would favour neurons that happen to fit the noise in the training trials.
        """
        values = self.targets.values
        both = np.hstack([ridge.solve(self._gram, values, self.penalty), values]).astype(np.float32)
        squares = ((self.features.rows @ both) ** 2).reshape(len(self), -1, 2, values.shape[1])
        weight, alone = np.einsum("nwkc->kn", squares)
        return np.asarray(weight * (0.02 + alone), float)

    def signal_shares(self) -> Array:
        """Each signal's share of the pool's usefulness."""
        sizes = np.abs(self.taps.weight)
        credit = self.usefulness()[:, None] * sizes / (sizes.sum(axis=1, keepdims=True) + 1)
        totals = np.bincount(self.taps.signal.ravel(), credit.ravel(), self._signal_spikes.shape[1])
        return np.asarray(totals / (totals.sum() or 1))

    def operations(self) -> Array:
        """Synaptic operations as (trials, neurons): one for each spike that reaches a synapse."""
        taps_on = np.zeros((self._signal_spikes.shape[1], len(self)))
        np.add.at(taps_on, (self.taps.signal, np.arange(len(self))[:, None]), self.taps.weight != 0)
        return np.asarray(self._signal_spikes @ taps_on)

    def prune(self, max_neurons: int, max_operations: int | None) -> None:
        """Drop the least useful neurons, a share at a time, until both budgets hold."""
        while True:
            merit, most = self.usefulness(), max_neurons
            if max_operations is not None:
                costs = self.operations()
                if costs.mean(axis=0).mean() * min(max_neurons, len(self)) > max_operations:
                    merit = merit / (costs.mean(axis=0) + 1)
                merit[costs.max(axis=0) > max_operations] = -1
            order = np.argsort(-merit, kind="stable")
            if max_operations is not None:
                most = min(most, int((costs[:, order].cumsum(axis=1).max(axis=0) <= max_operations).sum()))
                if merit.max() <= 0 and costs.any():
                    needed = costs.max(axis=0)[costs.any(axis=0)].min()
                    raise InputError(
                        f"max_synaptic_ops is too small for any useful neuron: one needs {needed:,.0f} or more."
                    )
            if len(self) <= most:
                return
            self._keep(order, max(most, int(len(self) * _SURVIVING_SHARE)))

    def _keep(self, order: Array, count: int) -> None:
        kept = np.sort(order[:count])
        if len(self) > 4 * count or count < 32:  # subtracting would leave mostly rounding error
            self._gram = Features(*(part[kept] for part in self.features)).gram()
        else:
            self._gram -= Features(*(part[order[count:]] for part in self.features)).gram()
        self.taps = Taps(*(part[kept] for part in self.taps))
        self.features = Features(*(part[kept] for part in self.features))
