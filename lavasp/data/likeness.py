"""Judging whether two stretches of signal are the same samples, and not merely alike.

Each function takes two (links, channels, steps) arrays and a (links, steps) mask of the steps that count, and gives a
mask of the links.
"""

import numpy as np

from lavasp.network.fields import Array

_SHAPE_TOLERANCE = 1e-4  # on stretches scaled to length 1; single precision stays well within it
_LEAST_EVIDENCE_BITS = 45  # so that chance gives no match among a million million pairs of places
_SURPRISE_SHARE = 2e-5  # of a stretch's range
_DETAIL_TOLERANCE = 0.25  # unrelated details differ by 1.4 times their size
_FEWEST_DETAILS = 28
_FEWEST_TURNS = 12


def are_equal(ours: Array, theirs: Array, counts: Array) -> Array:
    """Equal in every sample."""
    return np.asarray((ours == theirs).all(axis=(1, 2)) & _are_telling(ours, counts))


def have_one_shape(ours: Array, theirs: Array, counts: Array) -> Array:
    """Equal but for each channel's offset and gain."""

    def standardised(samples: Array) -> Array:
        centred = samples - samples[:, :, :1]
        return np.asarray(centred / (np.sqrt(np.einsum("lcs,lcs->lc", centred, centred))[:, :, None] + 1e-300))

    differences = np.abs(standardised(ours) - standardised(theirs)).max(axis=(1, 2))
    return np.asarray((differences < _SHAPE_TOLERANCE) & _are_telling(ours, counts))


def have_one_detail(ours: Array, theirs: Array, counts: Array) -> Array:
    """Nearly equal in their fine detail at most steps, as after each was detrended, filtered or rounded.

    Heartbeats and evoked responses are alike in outline, but their detail is mostly noise of their own.
    """
    ours, theirs, counts = np.diff(ours), np.diff(theirs), counts[:, 1:]  # a filter's own swing is slow
    our_detail, their_detail = _detail(ours, counts), _detail(theirs, counts)
    our_size, their_size = _median_size(our_detail, counts), _median_size(their_detail, counts)
    is_live = (our_size > _SURPRISE_SHARE * np.ptp(ours, axis=2, keepdims=True)) & counts[:, None, 3:]
    is_close = np.abs(our_detail * their_size - their_detail * our_size) < _DETAIL_TOLERANCE * our_size * their_size
    n_close, n_live = np.count_nonzero(is_close & is_live, axis=(1, 2)), np.count_nonzero(is_live, axis=(1, 2))
    # Detail that is itself smooth could agree by chance.
    n_turns = np.count_nonzero((our_detail[:, :, 1:] * our_detail[:, :, :-1] < 0) & is_live[:, :, 1:], axis=(1, 2))
    return np.asarray((n_live >= _FEWEST_DETAILS) & (n_close > 0.6 * n_live) & (n_turns >= _FEWEST_TURNS))


def _median_size(detail: Array, counts: Array) -> Array:
    """The median size of each channel's detail at the steps that count. At the others it is 0, and sorts first."""
    middle = detail.shape[2] - 1 - np.count_nonzero(counts[:, 3:], axis=1) // 2
    return np.take_along_axis(np.sort(np.abs(detail)), middle[:, None, None], axis=2)


def _detail(samples: Array, counts: Array) -> Array:
    """What is left of the samples without a straight line or a pure tone, which recur by themselves.

    In both, the two changes around each change add up to one fixed multiple of it.
    """
    changes, counts = np.diff(samples), counts[:, None, 3:]
    middle = changes[:, :, 1:-1] * counts
    around = (changes[:, :, :-2] + changes[:, :, 2:]) * counts
    multiple = np.einsum("lcs,lcs->lc", middle, around) / (np.einsum("lcs,lcs->lc", middle, middle) + 1e-300)
    return np.asarray(around - multiple[:, :, None] * middle)


def _are_telling(samples: Array, counts: Array) -> Array:
    """Whether the samples vary too freely to recur by chance."""
    is_surprise = np.abs(_detail(samples, counts)) > _SURPRISE_SHARE * np.ptp(samples, axis=2, keepdims=True)
    n_values = 1 + np.count_nonzero(np.diff(np.sort(samples)), axis=2)
    evidence_bits = (np.count_nonzero(is_surprise, axis=2) * np.log2(n_values)).sum(axis=1)
    return np.asarray(evidence_bits >= _LEAST_EVIDENCE_BITS)
