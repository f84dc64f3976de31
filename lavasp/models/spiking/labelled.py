"""The training trials with their classes, dealt into folds."""

from dataclasses import dataclass

import numpy as np

from lavasp.network.fields import Array
from lavasp.network.trials import Trials

N_FOLDS = 4


@dataclass(frozen=True)
class Labelled:
    """Training trials in an order of which every beginning holds all classes evenly. `trials` is not copied."""

    trials: Trials
    order: Array
    classes: Array  # indices, like `folds` in that order
    folds: Array

    @classmethod
    def dealt(cls, trials: Trials, classes: Array, rng: np.random.Generator) -> "Labelled":
        by_class, sizes = np.lexsort((rng.random(len(classes)), classes)), np.bincount(classes)
        place_in_class = (np.arange(len(classes)) - (sizes.cumsum() - sizes).repeat(sizes)) / sizes.repeat(sizes)
        dealing = np.argsort(place_in_class, kind="stable")
        return cls(trials, by_class[dealing], classes[by_class[dealing]], dealing % N_FOLDS)

    def __len__(self) -> int:
        return len(self.order)

    def first(self, count: int) -> "Labelled":
        return self.part(slice(count))

    def part(self, which: slice | Array) -> "Labelled":
        return Labelled(self.trials, self.order[which], self.classes[which], self.folds[which])

    def gathered(self) -> Trials:
        return self.trials.take(self.order)

    def class_shares(self) -> Array:
        """(1 + N_FOLDS, classes, trials): 1 where a trial is of that class and outside that fold."""
        outside = self.folds != np.arange(-1, N_FOLDS)[:, None]
        return np.asarray(outside[:, None] & (self.classes == np.unique(self.classes)[:, None]), float)
