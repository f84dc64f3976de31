"""How near a `SpikingPCA`'s outputs come to exact PCA, on rows that neither was fitted on."""

from typing import Any

import numpy as np

from lavasp.models.pca.objectives import exact_directions
from lavasp.models.pca.transformer import SpikingPCA
from lavasp.network.fields import Array


class ExactComparison:
    """Exact PCA of the training rows, scaled as the model scales them."""

    def __init__(self, model: SpikingPCA, train: Array, test: Array) -> None:
        self._model, self._test = model, (test - model.mean_) / model.scale_
        scaled = (train - model.mean_) / model.scale_
        axes = exact_directions(scaled.T @ scaled, model.n_components_)
        self._axes = axes * np.where(np.sum(axes * model.components_, axis=1) < 0, -1, 1)[:, None]
        self.exact: Array = self._test @ self._axes.T

    def figures(self, outputs: Array, labels: Array | None = None) -> dict[str, Any]:
        """`outputs` are the test rows' components from any backend."""
        total = np.sum(self._test**2)
        rebuilt = outputs @ self._model.loadings_ + self._model.origin_
        explained, exact = (1 - np.sum((self._test - each) ** 2) / total for each in (rebuilt, self.exact @ self._axes))
        ours, theirs = outputs - outputs.mean(axis=0), self.exact - self.exact.mean(axis=0)
        lengths = np.linalg.norm(ours, axis=0) * np.linalg.norm(theirs, axis=0)
        return {
            "rows": len(outputs),
            "variance_explained": float(explained),
            "share_of_exact_pca": float(explained / exact),
            "correlations": (np.sum(ours * theirs, axis=0) / np.maximum(lengths, 1e-300)).tolist(),
            "centroid_mse": centroid_mse(outputs, self.exact, np.zeros(len(outputs)) if labels is None else labels),
        }


def centroid_mse(outputs: Array, exact: Array, labels: Array) -> float:
    """The paper's measure: the mean squared difference of each row's distance to its class's centroid.

    Each axis of each space is first scaled to 0..1.
    """
    distances = np.empty((2, len(labels)))
    for row, space in zip(distances, (outputs, exact), strict=True):
        unit = space / np.maximum(np.ptp(space, axis=0), 1e-300)
        for label in np.unique(labels):
            members = unit[labels == label]
            row[labels == label] = np.linalg.norm(members - members.mean(axis=0), axis=1)
    return float(np.mean((distances[0] - distances[1]) ** 2))
