"""Spike-timing-dependent plasticity with homeostasis, in float32 or in integers.

Each step takes the input spikes of that step and the neurons' spikes of that step, and gives the drive
for the next one, as a Lava connection does. With traces that decay by exp(-1 / tau) per step:

1. a neuron's spike adds `potentiation` * the line's trace to each of its weights;
2. a line's spike is delivered, and takes `depression` * the neuron's trace from each of its weights;
3. spikes enter the traces. So spikes of the same step do not pair.

All pairs (equation 7 of Weerasinghe et al.): a spike adds one to its trace. Adjacent pairs (JNeuCube): a
spike sets its trace to one, and two spikes pair only if neither side has spiked between them or with the
later one. Both traces decay alike, so the higher trace belongs to the later spike, and no times are kept.

Homeostasis: every `homeostasis_steps` steps, all weights of a neuron move by `homeostasis_gain` for each
spike that it fell short of `target_spikes`. Weights are clipped to +-`weight_bound` after every change.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from lavasp.engine.arithmetic import FLOAT_FLOOR, by_arithmetic, scale
from lavasp.engine.compiling import inline, kernel
from lavasp.engine.dense import padded_weights
from lavasp.engine.events import WORD_BITS, Events
from lavasp.engine.lanes import (
    aligned_zeros,
    bits_of,
    filled,
    keep_rolled,
    loader,
    mask_of,
    maximum,
    minimum,
    round_up,
    store,
    where,
    widen,
)
from lavasp.engine.neurons import DRIVE, FIRED, LANES, Population, advance_cells, load, reset_cells
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.loihi import DECAY_ONE, WEIGHT_MAX
from lavasp.network.plasticity import WEIGHT_FRACTION_BITS, StdpRule

# Few neurons fire in a step, so their weights are potentiated in narrower vectors.
_GROUP_LANES = 8
_load_group = loader(_GROUP_LANES)

_TRACE, _EARLIER_TRACE, _GAIN = range(3)  # rows of `Plastic.pre`
_SPIKES = 1  # with _TRACE, the rows of `Plastic.post`

# Integer weights learn on a finer grid than they transmit on.
_HALF_GRID = 1 << WEIGHT_FRACTION_BITS
transmitted = by_arithmetic(
    lambda weights, _: weights, lambda weights, bits: ((weights + _HALF_GRID) >> (bits + 1)) << 1
)


class RuleConstants(NamedTuple):
    """An `StdpRule` in the weights' own number type."""

    potentiation: Any
    depression: Any
    trace_kept: Any
    weight_bound: Any
    homeostasis_gain: Any
    target_spikes: Any
    one: Any
    floor: Any
    homeostasis_steps: int
    adjacent: bool


class Plastic(NamedTuple):
    """Learning synapses as kernels take them."""

    rule: RuleConstants
    weights: Array
    pre: Array
    post: Array
    counters: Array  # steps since homeostasis last acted, then scratch for the groups that fired


def plastic_of(rule: StdpRule, weights: Array) -> Plastic:
    """Synapses at rest with a copy of (lines, neurons) `weights`: float32, or int32 in 256ths of a mantissa."""
    dtype = weights.dtype
    one, floor = (1, FLOAT_FLOOR) if dtype.kind == "f" else (DECAY_ONE, 0)
    numbers = np.array([
        rule.potentiation,
        rule.depression,
        one * np.exp(-1 / rule.tau_steps),
        rule.weight_bound,
        rule.homeostasis_gain,
        one * rule.target_rate * rule.homeostasis_steps,
        one,
        floor,
    ])  # fmt: skip
    if dtype.kind != "f" and numbers[[0, 1, 3, 4]].max() > WEIGHT_MAX << WEIGHT_FRACTION_BITS:
        raise InputError(f"An integer STDP rule's amounts can be at most {WEIGHT_MAX << WEIGHT_FRACTION_BITS}.")
    numbers = (numbers if dtype.kind == "f" else numbers.round()).astype(dtype)
    padded = padded_weights(weights)
    return Plastic(
        RuleConstants._make([*numbers, rule.homeostasis_steps, rule.pairing == "adjacent"]),
        padded,
        aligned_zeros(3, round_up(len(weights), LANES), dtype),
        aligned_zeros(2, padded.shape[1], dtype),
        np.zeros(2 + padded.shape[1] // _GROUP_LANES, np.int64),
    )


@inline
def _trace_lines(plastic: Plastic, words: Array) -> None:
    """Let the lines' traces decay and take this step's spikes, and note what each line can pair with."""
    rule, pre = plastic.rule, plastic.pre
    for word in range(len(words)):
        keep_rolled()
        column, spiking = word * WORD_BITS, mask_of(words[word])
        trace = scale(load(pre, _TRACE, column), rule.trace_kept) + rule.floor
        store(pre, _EARLIER_TRACE, column, trace if rule.adjacent else filled(trace, -1))
        if rule.adjacent:
            trace = where(spiking, 0, trace)
        store(pre, _GAIN, column, scale(trace, rule.potentiation))
        store(pre, _TRACE, column, trace + where(spiking, rule.one, filled(trace, 0)))


@inline
def _potentiate(plastic: Plastic, cells: Array) -> None:
    rule, weights, pre, post, counters = plastic
    n_groups = np.uint64(0)
    for first in range(0, weights.shape[1], LANES):
        keep_rolled()
        fired_bits = bits_of(load(cells, FIRED, first) > 0)
        for offset in range(0, LANES, _GROUP_LANES):
            counters[np.uint64(1) + n_groups] = first + offset
            n_groups += np.uint64(np.uint8(fired_bits >> offset) != 0)
    for group in range(n_groups):
        keep_rolled()
        column = counters[np.uint64(1) + group]
        fired = _load_group(cells, FIRED, column)
        store(post, _SPIKES, column, _load_group(post, _SPIKES, column) + fired * rule.one)
        trace = _load_group(post, _TRACE, column)
        trace = scale(trace, rule.trace_kept) + rule.floor if rule.adjacent else filled(trace, -2)
        to_exceed = where(fired > 0, trace, 1 << 30)
        for line in range(len(weights)):
            gain = where(to_exceed < pre[_EARLIER_TRACE, line], filled(trace, pre[_GAIN, line]), 0)
            store(weights, line, column, minimum(_load_group(weights, line, column) + gain, rule.weight_bound))


@inline
def _deliver_and_depress(plastic: Plastic, cells: Array, words: Array, column: int) -> Any:
    rule, weights, pre, post, _ = plastic
    fired = load(cells, FIRED, column)
    trace = scale(load(post, _TRACE, column), rule.trace_kept) + rule.floor
    if rule.adjacent:
        trace = where(fired > 0, 0, trace)
    store(post, _TRACE, column, trace + fired * rule.one)
    loss, drive = scale(trace, rule.depression), filled(trace, 0)
    for word in range(len(words)):
        keep_rolled()
        spiking = np.uint64(words[word])
        while spiking:
            line = np.uint64(word * WORD_BITS) + trailing_zeros(spiking)
            spiking &= spiking - np.uint64(1)
            row = load(weights, line, column)
            drive = drive + transmitted(row, WEIGHT_FRACTION_BITS)
            row = row - where(trace > pre[_EARLIER_TRACE, line], loss, 0)
            store(weights, line, column, maximum(row, -rule.weight_bound))
    return drive


@inline
def _keep_homeostasis(plastic: Plastic) -> None:
    rule, weights, _, post, counters = plastic
    counters[0] += 1
    if counters[0] < rule.homeostasis_steps:
        return
    counters[0] = 0
    for column in range(0, weights.shape[1], LANES):
        spikes = load(post, _SPIKES, column)
        store(post, _SPIKES, column, filled(spikes, 0))
        shift = scale(filled(spikes, rule.target_spikes) - spikes, rule.homeostasis_gain)
        for line in range(len(weights)):
            row = load(weights, line, column) + shift
            store(weights, line, column, minimum(maximum(row, -rule.weight_bound), rule.weight_bound))


@inline
def _clear_traces(plastic: Plastic) -> None:
    plastic.pre[_TRACE] = 0
    plastic.post[_TRACE] = 0


@kernel
def step_synapses(plastic: Plastic, cells: Array, words: Array, starts_trial: bool) -> None:
    """One step, from one row of `Events.words` and the FIRED row of `cells` to its DRIVE row."""
    if starts_trial:
        _clear_traces(plastic)
        reset_cells(cells)
    _trace_lines(plastic, words)
    _potentiate(plastic, cells)
    for column in range(0, cells.shape[1], LANES):
        store(cells, DRIVE, column, _deliver_and_depress(plastic, cells, words, column))
    _keep_homeostasis(plastic)


@kernel
def learn(plastic: Plastic, population: Population, events: Events, trial_order: Array) -> None:
    """Learn from each trial in turn. Only weights and homeostasis carry over between trials."""
    cells = population.cells
    for trial in trial_order:
        _clear_traces(plastic)
        reset_cells(cells)
        for step in range(events.trial_starts[trial], events.trial_starts[trial + 1]):
            words = events.words[step]
            _trace_lines(plastic, words)
            _potentiate(plastic, cells)
            for column in range(0, cells.shape[1], LANES):
                keep_rolled()
                drive = _deliver_and_depress(plastic, cells, words, column)
                store(
                    cells,
                    FIRED,
                    column,
                    widen(advance_cells(population.constants, cells, column, drive), cells),
                )
            _keep_homeostasis(plastic)
