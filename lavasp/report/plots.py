"""The page's figures. They are drawn under `STYLE`, in which users' text is never taken for mathematics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lavasp.network.description import Network
from lavasp.network.fields import Array

STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    # The browser draws the text, so that labels in any script show and can be searched.
    "svg.fonttype": "none",
    "svg.hashsalt": "lavasp",
}
BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#6b7280"
_WIDE, _HALF = (10, 3.2), (4.9, 3.2)
_MOST_NAMES = 40
_MOST_EVENT_ROWS = 16
_MOST_CHARACTERS = 24


def _figure(size: tuple[float, float]) -> Figure:
    return Figure(figsize=size, layout="constrained")


def _short(name: object) -> str:
    text = "".join(character if character.isprintable() else " " for character in str(name))
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…"


def _time_axis(n_steps: int, sfreq_hz: float | None) -> tuple[Array, str]:
    return np.arange(n_steps) / (sfreq_hz or 1), "Time (s)" if sfreq_hz else "Step"


def signal(values: Array, spikes: Array, rebuilt: Array, sfreq_hz: float | None) -> Figure:
    figure, n_shown = _figure(_WIDE), min(len(values), 400)
    times, label = _time_axis(n_shown, sfreq_hz)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.4, 1])
    above.plot(times, values[:n_shown], color=GREY, lw=1.2, label="signal")
    above.step(times, rebuilt[:n_shown], where="mid", color=BLUE, lw=1, label="rebuilt from spikes")
    above.legend(loc="lower right", ncols=2, bbox_to_anchor=(1, 0.97))
    below.vlines(times, 0, spikes[:n_shown], np.where(spikes[:n_shown] > 0, BLUE, ORANGE), lw=1.2)
    below.set(xlabel=label, ylabel="Spikes up\nand down")
    return figure


def rasters(by_title: Mapping[Any, Array], sfreq_hz: float | None) -> Figure:
    figure = _figure(_WIDE)
    panels = figure.subplots(1, len(by_title), sharey=True, squeeze=False)[0]
    for axes, (title, raster) in zip(panels, by_title.items(), strict=True):
        times, label = _time_axis(raster.shape[1] + 1, sfreq_hz)
        extent = 0, times[-1], -0.5, len(raster) - 0.5
        if len(raster) <= _MOST_EVENT_ROWS:
            rows = [times[:-1][spikes] for spikes in raster]
            axes.eventplot(rows, lineoffsets=range(len(rows)), linelengths=0.8, linewidths=0.8, colors="black")
        else:
            axes.imshow(raster, cmap="Greys", vmin=0, vmax=1, aspect="auto", origin="lower", extent=extent)
        axes.set(title=_short(title), xlabel=label)
    panels[0].set_ylabel("Neuron")
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def firing_rates(spikes_per_step: Array, sfreq_hz: float | None) -> Figure:
    figure = _figure(_HALF)
    axes = figure.add_subplot(xlabel="Spikes a second" if sfreq_hz else "Spikes a step", ylabel="Neurons")
    axes.hist(spikes_per_step * (sfreq_hz or 1), 30, color=BLUE)
    return figure


def weights(network: Network) -> Figure:
    figure = _figure(_HALF)
    unit = "Weight (chip integers)" if network.is_fixed_point else "Weight"
    figure.add_subplot(xlabel=unit, ylabel="Synapses").hist(network.synapses.weight, 41, color=BLUE)
    return figure


def search_progress(scores: Sequence[float | None]) -> Figure:
    figure, values = _figure(_HALF), np.array(scores, float)
    axes, numbers = figure.add_subplot(xlabel="Candidate", ylabel="Score in the search"), np.arange(1, len(values) + 1)
    axes.plot(numbers, values, ".", color=GREY, label="candidate", rasterized=len(values) > 500)
    axes.step(numbers, np.fmax.accumulate(values), where="post", color=BLUE, label="best so far")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower right", ncols=2, bbox_to_anchor=(1, 0.98))
    return figure


def confusion(counts: Array, classes: Sequence[object]) -> Figure:
    figure = _figure(_HALF)
    axes = figure.add_subplot(xlabel="Predicted", ylabel="True")
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    if len(classes) <= _MOST_NAMES:
        names = list(map(_short, classes))
        axes.set_xticks(range(len(names)), names, rotation=90 * (len("".join(names)) > 40))
        axes.set_yticks(range(len(names)), names)
    for (row, column), count in np.ndenumerate(counts if len(classes) <= 12 else counts[:0]):
        axes.text(column, row, count, ha="center", va="center", color="white" if shares[row, column] > 0.6 else "black")
    return figure


def importance(losses: Array, names: Sequence[str], merit: str) -> Figure:
    figure, order = _figure(_HALF), np.argsort(-losses, kind="stable")[:16][::-1]
    axes = figure.add_subplot(xlabel=f"{merit} lost")
    axes.barh(range(len(order)), losses[order], color=BLUE)
    axes.set_yticks(range(len(order)), [_short(names[channel]) for channel in order])
    return figure


def loadings(components: Array, names: Sequence[str]) -> Figure:
    figure, reach = _figure(_WIDE), np.abs(components).max()
    axes = figure.add_subplot()
    figure.colorbar(
        axes.imshow(components, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
    )
    axes.set_yticks(range(len(components)), [f"PC{number + 1}" for number in range(len(components))])
    shown = range(0, len(names), 1 + len(names) // _MOST_NAMES)
    axes.set_xticks(shown, [_short(names[column]) for column in shown], rotation=45, ha="right")
    return figure


def core_map(cores: Sequence[Mapping[str, Any]]) -> Figure:
    """Cores of the first chip at their routers. Those that share one stand side by side."""
    figure, shown = _figure(_HALF), [core for core in cores if core["chip"] == cores[0]["chip"]]
    places = [(core["x"], core["y"]) for core in shown]
    turns = np.array([places[:index].count(place) for index, place in enumerate(places)])
    x, y = (np.array(places) + 0.4 * np.column_stack([turns % 2, turns // 2]) - 0.2 * (turns.max() > 0)).T
    axes = figure.add_subplot(xlabel="Mesh x", ylabel="Mesh y", xlim=(-0.6, max(x.max(), 7) + 0.6))
    axes.set_ylim(-0.6, max(y.max(), 3) + 0.6)
    squares = axes.scatter(
        x, y, 130, [core["neurons"] for core in shown], marker="s", cmap="Blues", vmin=0, edgecolors=GREY
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    figure.colorbar(squares, label="Neurons")
    return figure
