"""How often the 95% interval of balanced accuracy holds the truth, in simulated studies."""

import numpy as np
from scipy.special import expit

from benchmarks.common import print_table
from lavasp.workflow.intervals import interval_95

N_STUDIES = 2000
N_PEOPLE = (2, 3, 5, 8, 15, 30)
SESSION_SPREAD = 0.6
# Each draws the log odds of a right answer for so many people.
POPULATIONS = {
    "Only sessions differ": lambda rng, n: np.ones(n),
    "People differ": lambda rng, n: rng.normal(1, 1, n),
    "People differ widely": lambda rng, n: rng.normal(2, 1.5, n),
    "The model fails for one in five": lambda rng, n: np.where(rng.random(n) < 0.2, 0, 3.0),
}


def coverage(draw, n_people, n_studies):
    """The share of studies whose interval holds the truth, and its mean width. Each is a pair: plain, balanced."""
    rng = np.random.default_rng(0)
    truth = expit(draw(rng, 200_000) + rng.normal(0, SESSION_SPREAD, 200_000)).mean()
    intervals = []
    for _ in range(n_studies):
        sessions = np.arange(2 * n_people).repeat(rng.integers(20, 100, 2 * n_people))
        people = sessions // 2
        log_odds = draw(rng, n_people)[people] + rng.normal(0, SESSION_SPREAD, 2 * n_people)[sessions]
        is_right = rng.random(len(sessions)) < expit(log_odds)
        is_target = rng.random(len(sessions)) < 1 / 6
        intervals.append([interval_95(is_right, strata, [sessions], people) for strata in (0 * sessions, is_target)])
    low, high = np.moveaxis(intervals, 2, 0)
    return np.mean((low <= truth) & (truth <= high), axis=0), np.mean(high - low, axis=0)


def main():
    rows = []
    for name, draw in POPULATIONS.items():
        results = [coverage(draw, n_people, N_STUDIES) for n_people in N_PEOPLE]
        rows.append([name, *(f"{covered[1]:.3f} ({widths[1]:.2f})" for covered, widths in results)])
    print_table(["Population", *(f"{n_people} people" for n_people in N_PEOPLE)], rows)
