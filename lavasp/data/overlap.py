"""Finding ready-cut trials that share samples, whatever their order.

Two windows of one recording overlap where the start of one recurs within the other. So a few steps at each end of every
trial are looked up, by a hash, among all stretches of all trials. Each hit is then checked along the whole overlap.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lavasp.network.fields import Array
from lavasp.network.trials import Trials

_EXACT_KEY_STEPS = 8
_SHAPE_KEY_STEPS = 16
_SHAPE_LEVELS = 256
_MAX_KEY_CHANNELS = 8
_HITS_PER_END = 3
_CHECKED_CHANNELS, _CHECKED_STEPS = 8, 32
_CHECKED_AT_ONCE = 2048
_SHAPE_TOLERANCE = 1e-4  # on stretches scaled to length 1; single precision stays well within it
_LEAST_EVIDENCE_BITS = 45  # so that chance gives no match among a million million pairs of places
_SURPRISE_SHARE = 2e-5  # of a stretch's range
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Links(NamedTuple):
    """Trial `later` begins `shift` steps after trial `earlier` does. A shift can be 0 or less."""

    earlier: Array
    later: Array
    shift: Array


def first_steps_on_one_clock(trials: Trials) -> Array | None:
    """Where each trial begins on a clock on which trials overlap as they did when cut. None if no two overlap.

    Windows that were scaled or had a baseline taken off, each on its own, are found too.
    """
    if len(trials) < 2 or trials.total_steps <= 2 * _SHAPE_KEY_STEPS:
        return None
    channels = _liveliest_channels(trials)
    exact = _hits(trials, _exact_symbols(trials, channels), _EXACT_KEY_STEPS, _EXACT_KEY_STEPS)
    # Each symbol of shape takes three samples.
    alike = _hits(trials, _shape_symbols(_end_to_end(trials, channels[0])), _SHAPE_KEY_STEPS, _SHAPE_KEY_STEPS + 2)
    found = _confirmed(trials, exact, _are_equal), _confirmed(trials, _long_enough(trials, alike), _have_one_shape)
    links = Links(*map(np.concatenate, zip(*found, strict=True)))
    return _laid_out(trials.lengths, links) if len(links.shift) else None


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


def _shape_symbols(signal: Array) -> Array:
    """Each change as a share of itself and the next, which neither an offset nor a gain alters."""
    changes = np.diff(signal)
    sizes = np.abs(changes)
    shares = changes[:-1] / (sizes[:-1] + sizes[1:] + 1e-300)
    # The irrational offset keeps the ratios of small whole numbers off the borders between levels.
    return np.asarray((shares + 1) * _SHAPE_LEVELS + 1 / np.pi).astype(np.uint64)


def _hits(trials: Trials, symbols: Array, n_symbols: int, n_steps: int) -> Links:
    """Trials whose first or last `n_symbols`, which span `n_steps`, recur in another. `n_symbols` is a power of 2."""
    keys, width = symbols, 1
    while width < n_symbols:
        keys = (keys[:-width] ^ keys[:-width] >> np.uint64(29)) * _ODD_MULTIPLIER + keys[width:]
        width *= 2
    anchored = np.flatnonzero(trials.lengths >= n_steps)
    firsts, lasts = trials.starts[anchored], trials.starts[anchored + 1] - n_steps
    # A flat end would match every other, so the anchors move inwards to where the signal changes.
    changes = np.flatnonzero(np.r_[True, symbols[1:] != symbols[:-1], True])
    heads = np.clip(changes[np.searchsorted(changes, firsts, "right")] - 1, firsts, lasts)
    tails = np.clip(changes[np.searchsorted(changes, lasts + n_symbols) - 1] - n_symbols + 1, firsts, lasts)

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
    return np.flatnonzero(is_wanted[(keys * _ODD_MULTIPLIER >> dropped_bits).view(np.int64)])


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


def _long_enough(trials: Trials, links: Links) -> Links:
    """Short stretches of smooth signals have one shape by chance."""
    is_long = 5 * _overlaps(trials, links)[1] >= trials.lengths[links.later]
    return Links(*(part[is_long] for part in links))


def _confirmed(trials: Trials, links: Links, agree: Callable[[Array, Array], Array]) -> Links:
    """The links whose trials `agree` at steps spread over their overlap, and vary enough there for that to count."""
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
        is_real[batch] = agree(ours, theirs) & (_evidence_bits(ours, spread <= last) >= _LEAST_EVIDENCE_BITS)
    return Links(*(part[is_real] for part in links))


def _are_equal(ours: Array, theirs: Array) -> Array:
    return np.asarray((ours == theirs).all(axis=(1, 2)))


def _have_one_shape(ours: Array, theirs: Array) -> Array:
    def standardised(samples: Array) -> Array:
        centred = samples - samples[:, :, :1]
        return np.asarray(centred / (np.sqrt(np.einsum("lcs,lcs->lc", centred, centred))[:, :, None] + 1e-300))

    return np.asarray(np.abs(standardised(ours) - standardised(theirs)).max(axis=(1, 2)) < _SHAPE_TOLERANCE)


def _evidence_bits(samples: Array, is_distinct: Array) -> Array:
    """About how much (links, channels, steps) samples say, of which the (links, steps) mask marks those that count.

    Flat stretches, straight lines and pure tones recur by themselves, and say nothing. In all three, the two changes
    around each change add up to one fixed multiple of it.
    """
    changes, counts = np.diff(samples), is_distinct[:, None, 3:]
    middle, around = changes[:, :, 1:-1] * counts, (changes[:, :, :-2] + changes[:, :, 2:]) * counts
    multiple = np.einsum("lcs,lcs->lc", middle, around) / (np.einsum("lcs,lcs->lc", middle, middle) + 1e-300)
    is_surprise = np.abs(around - multiple[:, :, None] * middle) > _SURPRISE_SHARE * np.ptp(samples, axis=2)[:, :, None]
    n_values = 1 + np.count_nonzero(np.diff(np.sort(samples)), axis=2)
    return np.asarray((np.count_nonzero(is_surprise, axis=2) * np.log2(n_values)).sum(axis=1))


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
