"""The second paper's picture: rows in the space of the first three components, beside exact PCA's."""

import numpy as np
from matplotlib.figure import Figure

from lavasp.network.fields import Array

_MOST_POINTS = 3000
_MOST_CLASSES = 20


def cluster_figure(outputs: Array, exact: Array, labels: Array | None) -> Figure:
    """Both are (rows, components). Missing axes are drawn flat."""
    shown = np.random.default_rng(0).permutation(len(outputs))[:_MOST_POINTS]
    if labels is None or len(np.unique(labels)) > _MOST_CLASSES:
        labels = np.full(len(outputs), "rows")
    figure, names = Figure(figsize=(10, 4.6), layout="constrained"), np.unique(labels)
    for place, (title, space) in enumerate({"From spike counts": outputs, "Exact PCA": exact}.items(), 1):
        axes = figure.add_subplot(1, 2, place, projection="3d", title=title, xlabel="PC1", ylabel="PC2", zlabel="PC3")
        axes.set_box_aspect(None, zoom=0.88)
        points = np.pad(space[shown, :3], [(0, 0), (0, max(3 - space.shape[1], 0))])
        clouds = [axes.scatter(*points[labels[shown] == name].T, s=5, depthshade=False) for name in names]
    legend = figure.legend(
        clouds, [f" {name}" for name in names], loc="outside right center", markerscale=2.5, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
