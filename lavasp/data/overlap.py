"""Finding ready-cut trials that share samples, whatever their order.

Two windows of one recording overlap where the start of one recurs within the other. So a few steps near each trial's
ends are looked up, by a hash, among all stretches of all trials. Each hit is then checked along the whole overlap.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lavasp.data import likeness
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

_EXACT_KEY_STEPS = 8
_SHAPE_KEY_STEPS = 16
_SHAPE_LEVELS = 256
_MAX_KEY_CHANNELS = 8
_HITS_PER_END = 3
_CHECKED_CHANNELS, _CHECKED_STEPS = 8, 32
_CHECKED_AT_ONCE = 2048
# Where anchors lie, as a share of a trial's length from each end. A filter distorts the ends themselves.
_FILTERED_INSETS = (1 / 32, 1 / 8, 1 / 3)
_MAX_CONFLICTING_SHARE = 0.02
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Links(NamedTuple):
    """Trial `later` begins `shift` steps after trial `earlier` does. A shift can be 0 or less."""

    earlier: Array
    later: Array
    shift: Array

    def select(self, which: Array) -> "Links":
        return Links(*(part[which] for part in self))

    def plus(self, other: "Links") -> "Links":
        return Links(*map(np.concatenate, zip(self, other, strict=True)))


def first_steps_on_one_clock(trials: Trials) -> Array | None:
    """Where each trial begins on a clock on which trials overlap as they did when cut. None if no two overlap.

    Windows that were scaled, detrended, filtered or rounded, each on its own, are found too.
    """
    if len(trials) < 2 or trials.total_steps <= 4 * _CHECKED_STEPS:
        return None
    channels = _liveliest_channels(trials)
    hits = _hits(trials, _exact_symbols(trials, channels), _EXACT_KEY_STEPS, _EXACT_KEY_STEPS)
    links = _confirmed(trials, hits, likeness.are_equal)
    if len(np.union1d(links.earlier, links.later)) < len(trials) or not links.shift.any():
        links = _with_links_of_scaled(trials, channels[0], links)
        links = _with_links_of_filtered(trials, channels, links)
    return _laid_out(trials.lengths, links) if len(links.shift) else None


def _with_links_of_scaled(trials: Trials, channel: int, links: Links) -> Links:
    """The links, and those between windows that differ only in each channel's offset and gain."""
    # Each symbol of shape takes three samples.
    hits = _hits(trials, _shape_symbols(trials, channel), _SHAPE_KEY_STEPS, _SHAPE_KEY_STEPS + 2)
    return links.plus(_confirmed(trials, _worth_checking(trials, hits, links), likeness.have_one_shape))


def _with_links_of_filtered(trials: Trials, channels: Array, links: Links) -> Links:
    """The links, and those found by the way that the signal bends at each step, which a filter hardly alters."""
    directions = np.zeros(trials.total_steps - 2, np.uint64)
    for channel in channels[:4]:
        directions += directions + (np.diff(_end_to_end(trials, channel), 2) > 0)
    # Enough bits, at one for each channel and step, that few keys recur by chance.
    n_symbols = 8
    while n_symbols * len(channels[:4]) < trials.total_steps.bit_length() + 8:
        n_symbols *= 2
    hits = _hits(trials, directions, n_symbols, n_symbols + 2, _FILTERED_INSETS)
    found = _confirmed(trials, _worth_checking(trials, hits, links), likeness.have_one_detail)
    if not len(found.shift):
        return links
    # Windows of one recording fit together in one way. Trials of a periodic signal with little noise fit in many.
    first_steps = _laid_out(trials.lengths, links.plus(found))
    conflicts = first_steps[found.later] - first_steps[found.earlier] != found.shift
    are_windows = conflicts.mean() <= _MAX_CONFLICTING_SHARE and np.mean(found.shift == 0) < 0.5
    return links.plus(found) if are_windows else links


def _liveliest_channels(trials: Trials) -> Array:
    """The channels that change most often, the liveliest first."""
    sample = [trials[index] for index in range(0, len(trials), 1 + len(trials) // 8)]
    n_changes = sum(np.count_nonzero(np.diff(trial[:, :256], 2), axis=1) for trial in sample)
    return np.argsort(-np.asarray(n_changes), kind="stable")[:_MAX_KEY_CHANNELS]


def _end_to_end(trials: Trials, channel: int) -> Array:
    if trials.is_ragged:
        return np.concatenate([trial[channel] for trial in trials], dtype=float)
    return trials.padded()[:, channel].astype(float).ravel()


def _exact_symbols(trials: Trials, channels: Array) -> Array:
    """One number for each step, which is the same wherever the channels' values are."""
    mixed = np.zeros(trials.total_steps)
    for channel in channels:
        mixed += _end_to_end(trials, channel)
        mixed *= np.pi
    return mixed.view(np.uint64)


def _shape_symbols(trials: Trials, channel: int) -> Array:
    """Each change as a share of itself and the next, which neither an offset nor a gain alters."""
    changes = np.diff(_end_to_end(trials, channel))
    shares = np.abs(changes[:-1]) + 1e-300
    shares += np.abs(changes[1:])
    np.divide(changes[:-1], shares, out=shares)
    shares *= _SHAPE_LEVELS
    # The irrational offset keeps the ratios of small whole numbers off the borders between levels.
    shares += _SHAPE_LEVELS + 1 / np.pi
    return np.asarray(shares).astype(np.uint64)


def _hits(trials: Trials, symbols: Array, n_symbols: int, n_steps: int, insets: Sequence[float] = (0,)) -> Links:
    """Trials of which `n_symbols` near an end, which span `n_steps`, recur in another. `n_symbols` is a power of 2."""
    keys, width = symbols, 1
    while width < n_symbols:
        wider = keys[:-width] >> np.uint64(29)
        wider ^= keys[:-width]
        wider *= _ODD_MULTIPLIER
        wider += keys[width:]
        keys, width = wider, 2 * width
    long_enough = np.flatnonzero(trials.lengths >= n_steps)
    anchored = np.tile(long_enough, len(insets))
    firsts, lasts = trials.starts[anchored], trials.starts[anchored + 1] - n_steps
    inset_steps = (np.repeat(insets, len(long_enough)) * (lasts - firsts)).astype(int)
    # A flat stretch would match every other, so the anchors move inwards to where the signal changes.
    changes = np.flatnonzero(np.r_[True, symbols[1:] != symbols[:-1], True])
    heads = changes[np.searchsorted(changes, firsts + inset_steps, "right")] - 1
    tails = changes[np.searchsorted(changes, lasts - inset_steps + n_symbols) - 1] - n_symbols + 1
    del changes, symbols  # each is as large as a channel of the data
    heads, tails = heads.clip(firsts, lasts), tails.clip(firsts, lasts)

    places = _places_of(keys[np.r_[heads, tails]], keys)
    trial_at = np.searchsorted(trials.starts, places, "right") - 1
    is_within = places + n_steps <= trials.starts[trial_at + 1]
    places, trial_at = places[is_within], trial_at[is_within]
    found = []
    for anchors, depths in ((heads, places - trials.starts[trial_at]), (tails, trials.starts[trial_at + 1] - places)):
        anchor_index, hit = _nearest_hits(keys[anchors], keys[places], depths)
        earlier, later = trial_at[hit], anchored[anchor_index]
        shift = (places[hit] - trials.starts[earlier]) - (anchors[anchor_index] - trials.starts[later])
        found.append(np.stack([earlier, later, shift])[:, earlier != later])
    return Links(*np.hstack(found))


def _places_of(wanted: Array, keys: Array) -> Array:
    """Every place of a wanted key, and a few others. A table of flags is far quicker than a search."""
    n_bits = (64 * len(wanted)).bit_length() or 1
    is_wanted = np.zeros(1 << n_bits, bool)
    dropped_bits = np.uint64(64 - n_bits)
    is_wanted[(wanted * _ODD_MULTIPLIER >> dropped_bits).view(np.int64)] = True
    slots = keys * _ODD_MULTIPLIER
    slots >>= dropped_bits
    return np.flatnonzero(is_wanted[slots.view(np.int64)])


def _nearest_hits(anchor_keys: Array, keys: Array, depths: Array) -> tuple[Array, Array]:
    """Pairs of an anchor and a place with its key. Of many places, those of least depth overlap the anchor's most."""
    order = np.lexsort((depths, keys))
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(keys[order]) != 0) | (np.diff(depths[order]) != 0)
    order = order[is_new]  # of copies, one is enough
    firsts, ends = (np.searchsorted(keys[order], anchor_keys, side) for side in ("left", "right"))
    ranks = firsts[:, None] + np.arange(_HITS_PER_END)
    anchor_index, column = np.nonzero(ranks < ends[:, None])
    return anchor_index, order[ranks[anchor_index, column]]


def _overlaps(trials: Trials, links: Links) -> tuple[Array, Array]:
    """The first shared step, counted in the later trial, and the number of shared steps."""
    first = np.maximum(-links.shift, 0)
    end = np.minimum(trials.lengths[links.later], trials.lengths[links.earlier] - links.shift)
    return first, end - first


def _worth_checking(trials: Trials, hits: Links, known: Links) -> Links:
    """The hits that say something new, and overlap by enough. Short stretches of smooth signals are alike by chance."""
    is_long = 5 * min(trials.n_rows, 4) * _overlaps(trials, hits)[1] >= trials.lengths[hits.later]
    if not len(known.shift):
        return hits.select(is_long)
    first_steps = _laid_out(trials.lengths, known)
    return hits.select(is_long & (first_steps[hits.later] - first_steps[hits.earlier] != hits.shift))


def _confirmed(trials: Trials, links: Links, agree: Callable[[Array, Array, Array], Array]) -> Links:
    """The links whose trials `agree` at steps spread over their overlap."""
    links = Links(*np.unique(np.stack(links), axis=1))
    first, n_shared = _overlaps(trials, links)
    channels = np.arange(0, trials.n_rows, -(-trials.n_rows // _CHECKED_CHANNELS))

    def samples(trial: Array, steps: Array) -> Array:
        rows = trials.starts[trial, None] * trials.n_rows + channels * trials.lengths[trial, None]
        return np.asarray(trials.values[rows[:, :, None] + steps[:, None]], float)

    is_real = np.zeros(len(first), bool)
    for start in range(0, len(first), _CHECKED_AT_ONCE):
        batch = slice(start, start + _CHECKED_AT_ONCE)
        last = n_shared[batch, None] - 1
        spread = np.arange(_CHECKED_STEPS) * np.maximum(last // (_CHECKED_STEPS - 1), 1)
        steps = first[batch, None] + np.minimum(spread, last)
        ours = samples(links.later[batch], steps)
        theirs = samples(links.earlier[batch], steps + links.shift[batch, None])
        is_real[batch] = agree(ours, theirs, spread <= last)
    return links.select(is_real)


def _laid_out(lengths: Array, links: Links) -> Array:
    """Each chain of linked trials in one piece, and the chains end to end in the order of their first trials."""
    neighbours: list[list[tuple[int, int]]] = [[] for _ in lengths]
    for earlier, later, shift in zip(*(part.tolist() for part in links), strict=True):
        neighbours[earlier].append((later, shift))
        neighbours[later].append((earlier, -shift))
    n_steps, first_steps, clock = lengths.tolist(), {}, 0
    for root in range(len(lengths)):
        if root in first_steps:
            continue
        offsets, waiting = {root: 0}, [root]
        while waiting:
            trial = waiting.pop()
            for other, shift in neighbours[trial]:
                if other not in offsets:
                    offsets[other] = offsets[trial] + shift
                    waiting.append(other)
        origin = clock - min(offsets.values())
        first_steps.update({trial: origin + offset for trial, offset in offsets.items()})
        clock = max(first_steps[trial] + n_steps[trial] for trial in offsets)
    return np.array([first_steps[trial] for trial in range(len(lengths))])
