"""Comparing whole rasters between lavasp's engine and another simulator."""

from dataclasses import dataclass

import numpy as np

from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.errors import ProofError
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.trials import Trials
from lavasp.processes.simulation import run_in_lava, trials_per_run


@dataclass(frozen=True)
class Proof:
    """`spikes_compared` counts the raster cells in which either side spiked. Indices count from 0."""

    trials: int
    cells_compared: int
    spikes_compared: int
    spikes_differing: int
    first_difference: dict[str, int] | None
    compared_with: list[str]

    @classmethod
    def of(cls, ours: Trials, theirs: Trials, compared_with: list[str]) -> "Proof":
        n_differing, first = int(np.count_nonzero(ours.values != theirs.values)), None
        if n_differing:
            trial = next(index for index in range(len(ours)) if not np.array_equal(ours[index], theirs[index]))
            step, neuron = np.argwhere((ours[trial] != theirs[trial]).T)[0].tolist()
            first = {"trial": trial, "step": step, "neuron": neuron}
        n_spikes = int(np.count_nonzero(ours.values | theirs.values))
        return cls(len(ours), ours.values.size, n_spikes, n_differing, first, compared_with)

    def followed_by(self, later: "Proof") -> "Proof":
        first = self.first_difference
        if first is None and later.first_difference:
            first = {**later.first_difference, "trial": self.trials + later.first_difference["trial"]}
        return Proof(
            self.trials + later.trials,
            self.cells_compared + later.cells_compared,
            self.spikes_compared + later.spikes_compared,
            self.spikes_differing + later.spikes_differing,
            first,
            sorted({*self.compared_with, *later.compared_with}),
        )

    def require_match(self) -> None:
        if first := self.first_difference:
            raise ProofError(
                f"{self.spikes_differing:,} of {self.spikes_compared:,} spikes differ from lavasp's engine, "
                f"first in trial {first['trial']}, step {first['step']}, neuron {first['neuron']} (from 0)."
            )
        if self.spikes_compared == 0:
            raise ProofError("No neuron spiked on these trials, so comparing spikes proves nothing.")


def compare_with_lava(simulator: Simulator, lines: Trials) -> tuple[Proof, Activity]:
    """Run encoded trials in Lava and in the engine. The activity is Lava's."""
    network, proof, pieces = simulator.network, Proof(0, 0, 0, 0, None, []), []
    size = trials_per_run(network, lines.lengths.max())
    for first in range(0, len(lines), size):
        span = lines.span(first, first + size)
        raster, models, _ = run_in_lava(network, span)
        proof = proof.followed_by(Proof.of(simulator.layer.raster(span), raster, models))
        pieces.append(Activity.of(raster, network.readout.n_windows))
    return proof, Activity.join(pieces)


def random_lines(network: Network, n_trials: int = 16, n_steps: int = 128) -> Trials:
    """Seeded input for when there is no data. As in encoded data, only one of a signal's two lines is active."""
    rng, encoder = np.random.default_rng(0), network.encoder
    shape = n_trials, encoder.n_lines // 2, 1 if isinstance(encoder, GradedEncoder) else n_steps
    counts = rng.binomial(encoder.most_spikes_per_step, rng.uniform(0, 0.8, (*shape[:2], 1)), shape)
    is_up = rng.random(shape) < 0.5
    lines = np.stack([counts * is_up, counts * ~is_up], axis=2)
    return Trials.stack(lines.reshape(n_trials, encoder.n_lines, -1).astype(np.uint8))
