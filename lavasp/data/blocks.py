"""Blocks of neighbouring trials: what a split keeps whole where there are no subjects, sessions or recordings.

Neighbours in time share samples or slow drifts. On two sides of a split, either would pass for skill.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.network.fields import Array
from lavasp.network.trials import BETWEEN_BLOCKS

MAX_BLOCKS = 10
_SIGNIFICANT_Z = 3.0
_MAX_STRADDLING_SHARE = 0.25
# With three folds, one is then sure to leave every class something to train on.
_MAX_CLASSES_IN_ONE_RUN = 2


class Blocks(NamedTuple):
    """Each trial's block. Where blocks have to divide runs of one label, `divided_runs` gives each trial's run."""

    names: Array
    divided_runs: Array | None = None


def candidate_blocks(data: Dataset) -> Iterator[Blocks]:
    """Ways to name each trial's block, the safest first."""
    if data.is_table:
        return
    if "start_s" in data.origins:
        yield from map(Blocks, _blocks_of_timed_trials(data))
    if "start_s" not in data.origins or "first_step" in data.origins:
        yield from _blocks_of_ready_cut_trials(data)


def _blocks_of_timed_trials(data: Dataset) -> Iterator[Array]:
    """Candidate blocks that keep whole each run of one label, then each longer trial, then each window."""
    origins, recordings = data.origins, data.origins["recording"]
    prefixes = [prefix for prefix in ("trial_", "") if f"{prefix}start_s" in origins]
    spans_s = [(origins[f"{prefix}start_s"], origins[f"{prefix}stop_s"]) for prefix in prefixes]
    starts_s, stops_s = spans_s[0]
    runs = _label_runs(data.y, recordings, starts_s)
    if runs is not None and _every_class_recurs(data, runs):
        yield _blocks(recordings, _first_of_each(runs, starts_s), stops_s)
    for starts_s, stops_s in spans_s:
        yield _blocks(recordings, starts_s, stops_s)


def _blocks_of_ready_cut_trials(data: Dataset) -> Iterator[Blocks]:
    """Candidate blocks for trials without times. These follow each other as they overlap, or else as stored."""
    starts = data.origins["first_step"] if "first_step" in data.origins else _stored_order(data)
    stops = data.origins.get("end_step", starts + 1)
    sides = np.zeros(len(data), bool) if data.is_test is None else data.is_test
    chains = _chains(starts, stops)
    overlaps = chains.max() + 1 < len(data)
    runs = _label_runs(data.y, sides, starts)
    if runs is not None and _every_class_recurs(data, runs):
        yield Blocks(_blocks(sides, _first_of_each(runs, starts), stops))
    if overlaps and np.bincount(chains).max() <= len(data) / MAX_BLOCKS:
        yield Blocks(np.array([_block_name(chain) for chain in chains.tolist()]))
    # Each class in one run is mostly just how trials are stored. Files of one trial are in the order of their names.
    is_in_recorded_order = len(np.unique(data.origins.get("file", sides))) < len(data)
    if runs is not None and (overlaps or (is_in_recorded_order and _drifts(data, runs))):
        yield Blocks(_blocks(runs, starts, stops), runs if data.is_test is None else None)
    if overlaps:
        yield Blocks(_blocks(sides, starts, stops))


def _stored_order(data: Dataset) -> Array:
    """Each trial's rank. Files of one trial that are numbered through, whatever their folders, go by those numbers."""
    files = data.origins.get("file", np.zeros(0, str)).tolist()
    if len(set(files)) == len(data):
        numbers = [tuple(map(int, re.findall(r"\d+", file.rpartition("/")[2].rpartition(".")[0]))) for file in files]
        if all(numbers) and len(set(numbers)) == len(data):
            return np.argsort(sorted(range(len(data)), key=numbers.__getitem__))
    return np.arange(len(data))


def _chains(starts: Array, stops: Array) -> Array:
    """Number the chains of trials that overlap, directly or through others, and give each trial its chain's."""
    order = np.argsort(starts, kind="stable")
    chains = np.zeros(len(starts), int)
    chains[order[1:]] = np.cumsum(starts[order[1:]] >= np.maximum.accumulate(stops[order])[:-1])
    return chains


def _label_runs(y: Array | None, recordings: Array, starts: Array) -> Array | None:
    """The number of each trial's run of equal labels. None unless runs are longer than in a random order."""
    if y is None or len(y) < 2:
        return None
    order = np.lexsort((starts, recordings))
    label_changes = y[order[1:]] != y[order[:-1]]
    are_neighbours = recordings[order[1:]] == recordings[order[:-1]]
    class_sizes = np.unique(y, return_counts=True)[1]
    chance_of_change = 1 - class_sizes @ (class_sizes - 1) / (len(y) * (len(y) - 1))
    n_expected = np.count_nonzero(are_neighbours) * chance_of_change
    spread = np.sqrt(n_expected * (1 - chance_of_change))
    if np.count_nonzero(label_changes & are_neighbours) >= n_expected - _SIGNIFICANT_Z * spread:
        return None
    runs = np.zeros(len(y), int)
    runs[order[1:]] = np.cumsum(label_changes | ~are_neighbours)
    return runs


def _every_class_recurs(data: Dataset, runs: Array) -> bool:
    """Whether whole runs can be split: nearly every class has two or more on the side that is trained on."""
    training = slice(None) if data.is_test is None else ~data.is_test
    first_trials = np.unique(runs[training], return_index=True)[1]
    n_runs = np.unique(data.labels[training][first_trials], return_counts=True)[1]
    return bool(np.count_nonzero(n_runs > 1) >= max(len(n_runs) - _MAX_CLASSES_IN_ONE_RUN, 2))


def _first_of_each(runs: Array, starts: Array) -> Array:
    """For each trial, the start of its run."""
    firsts = np.full(runs.max() + 1, np.inf)
    np.minimum.at(firsts, runs, starts)
    return np.asarray(firsts[runs])


def _drifts(data: Dataset, runs: Array) -> bool:
    """Whether neighbouring trials are more alike, in level or in power, than others of their run."""
    for measure in (np.mean, np.ptp):
        values = measure(data.X, axis=2) if isinstance(data.X, np.ndarray) else [measure(one, axis=1) for one in data.X]
        ranks = np.argsort(np.argsort(values, axis=0), axis=0).astype(float)[:, np.ptp(values, axis=0) > 0]
        run_sums = np.zeros((runs.max() + 1, ranks.shape[1]))
        np.add.at(run_sums, runs, ranks)
        ranks -= (run_sums / np.bincount(runs)[:, None])[runs]
        order = np.argsort(runs, kind="stable")
        correlation = np.sum(ranks[order[1:]] * ranks[order[:-1]]) / (np.sum(ranks**2) or 1)
        if correlation > _SIGNIFICANT_Z / np.sqrt(len(data)):
            return True
    return False


def _blocks(recordings: Array, starts: Array, stops: Array) -> Array:
    """Runs of consecutive trials of one recording, no two of which share a sample. Equal starts stay together."""
    names, n_blocks_so_far = np.empty(len(recordings), object), 0
    order = np.argsort(recordings, kind="stable")
    for members in np.split(order, np.flatnonzero(recordings[order[1:]] != recordings[order[:-1]]) + 1):
        blocks, is_between = _blocks_of_one_recording(starts[members], stops[members] - 1e-9)
        names[members] = [_block_name(n_blocks_so_far + block) for block in blocks.tolist()]
        names[members[is_between]] = BETWEEN_BLOCKS
        n_blocks_so_far += int(blocks.max()) + 1
    return names.astype(str)


def _blocks_of_one_recording(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Each trial's block, and whether it reaches into the next."""
    distinct, rank = np.unique(starts, return_inverse=True)
    overlaps = (stops > np.append(distinct, np.inf)[rank + 1]).any()
    # With overlap, blocks of four trial lengths or more keep most windows in use.
    room = int((stops.max() - distinct[0]) / (4 * np.median(stops - starts))) if overlaps else len(distinct)
    n_blocks = min(max(room, 3), MAX_BLOCKS, len(distinct))
    block_of_start = np.arange(len(distinct)) * n_blocks // len(distinct)
    next_starts = np.append(distinct[np.searchsorted(block_of_start, np.arange(1, n_blocks))], np.inf)
    blocks = block_of_start[rank]
    return blocks, stops > next_starts[blocks]


def _block_name(index: int) -> str:
    return f"block {index + 1:02}"


def without_shared_samples(data: Dataset, groups: Array) -> Array:
    """Groups of which no two share a sample. A few trials that straddle two are set between them. Many join them."""
    if "first_step" not in data.origins:
        return groups
    straddles = _straddling(data, groups)
    if not straddles.any():
        return groups
    if straddles.mean() <= _MAX_STRADDLING_SHARE:
        return np.where(straddles, BETWEEN_BLOCKS, groups.astype(str))
    return _joined(data, groups)


def _straddling(data: Dataset, groups: Array) -> Array:
    """A mask of the trials that begin while one of another group, which is not itself masked, still lasts."""
    straddles = np.zeros(len(data), bool)
    firsts, ends, names = data.origins["first_step"].tolist(), data.origins["end_step"].tolist(), groups.tolist()
    lasting_group, lasts_until = None, 0
    for trial in np.argsort(firsts, kind="stable").tolist():
        if names[trial] == BETWEEN_BLOCKS:
            continue
        if firsts[trial] < lasts_until and names[trial] != lasting_group:
            straddles[trial] = True
        else:
            lasting_group, lasts_until = names[trial], max(lasts_until, ends[trial])
    return straddles


def _joined(data: Dataset, groups: Array) -> Array:
    """Groups that share samples become one, under the first one's name."""
    from scipy.sparse import coo_matrix, csgraph  # slow to import

    used = np.flatnonzero(groups.astype(str) != BETWEEN_BLOCKS)
    order = used[np.argsort(data.origins["first_step"][used], kind="stable")]
    chains = _chains(data.origins["first_step"][order], data.origins["end_step"][order])
    names, codes = np.unique(groups, return_inverse=True)
    in_turn = codes[order]
    crosses = (chains[1:] == chains[:-1]) & (in_turn[1:] != in_turn[:-1])
    edges = in_turn[:-1][crosses], in_turn[1:][crosses]
    graph = coo_matrix((np.ones(len(edges[0])), edges), (len(names), len(names)))
    components = csgraph.connected_components(graph, directed=False)[1]
    first_of_component = np.unique(components, return_index=True)[1]
    return np.asarray(names[first_of_component[components[codes]]])
