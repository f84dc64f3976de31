"""The two measures of predicted labels that the search and quantising share."""

import numpy as np

from lavasp.network.fields import Array


def accuracy(truth: Array, predicted: Array) -> float:
    """The share of right labels."""
    return int(np.count_nonzero(predicted == truth)) / len(truth)


def balanced_accuracy(truth: Array, predicted: Array) -> float:
    """The mean recall of the classes in `truth`. A fold may well lack some, of which scikit-learn's would warn."""
    class_indices = np.searchsorted(np.unique(truth), truth)
    recalls = np.bincount(class_indices, predicted == truth) / np.bincount(class_indices)
    return float(recalls.sum() / len(recalls))
