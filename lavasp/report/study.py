"""The first paper's Tables 2 and 7 and Figures 7, 10, 11 and 13, from `structural_study`."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

_TRIALS = {"searched": "splits of the searched trials", "unseen": "unseen trials"}


def study_tables(networks: dict[str, Any]) -> str:
    """As Markdown."""
    parts = []
    for trials, title in _TRIALS.items():
        rows = [
            [
                name,
                network["parameters"]["n_hidden"],
                *(f"{np.mean(runs):.3f} ± {np.std(runs):.3f}" for runs in network[trials].values()),
            ]
            for name, network in networks.items()
        ]
        parts.append(_table(f"Table 2, on {title}", ["Network", "Neurons", "Accuracy", "Kappa", "F1"], rows))
    columns = [{**network["parameters"], "inactive share": network["inactive_share"]} for network in networks.values()]
    rows = [[name, *(column.get(name, "") for column in columns)] for name in columns[1]]
    return "\n".join([*parts, _table("Table 7", ["Parameter", *networks], rows)])


def _table(title: str, header: list[str], rows: list[list[Any]]) -> str:
    cells = [[f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *cells])


def study_figures(networks: dict[str, Any]) -> dict[str, Figure]:
    """By the paper's figure numbers."""
    figures = {
        f"figure-{number}": Figure(figsize=(9 if number in (7, 13) else 6, 4), layout="constrained")
        for number in (7, 10, 11, 13)
    }
    labels = [f"{name}\n{network['parameters']['n_hidden']}" for name, network in networks.items()]
    for axes, (trials, title) in zip(figures["figure-7"].subplots(1, 2, sharey=True), _TRIALS.items(), strict=True):
        axes.boxplot([network[trials]["accuracy"] for network in networks.values()])
        axes.set(title=f"Accuracy on {title}", xticks=range(1, len(labels) + 1), xticklabels=labels)

    inactive = [network["inactive_share"] for network in networks.values()]
    figures["figure-10"].add_subplot(title="Share of neurons that never fire").bar(labels, inactive)
    thresholds = [network["parameters"].get("threshold") for network in networks.values()]
    heights = [value if isinstance(value, float) else 0 for value in thresholds]
    figures["figure-11"].add_subplot(title="Threshold that the search chose").bar(labels[:3], heights[:3])

    axes = figures["figure-13"].add_subplot(title="Spikes in the training trials", xlabel="Neuron")
    for name in ("optimised", "overgrown"):
        axes.plot(networks[name]["spike_counts"], ".", label=name)
    axes.legend()
    return figures
