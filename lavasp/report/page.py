"""One HTML page that needs nothing else: no script, no font and no image from elsewhere."""

import base64
import io
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib
import numpy as np
import yaml
from matplotlib.figure import Figure

from lavasp.data.dataset import Dataset
from lavasp.engine.inference import Simulator
from lavasp.files import to_json, write_bytes
from lavasp.models.pca.quality import ExactComparison
from lavasp.records import sealed
from lavasp.report import plots, probes
from lavasp.report.clusters import cluster_figure

_MOST_RASTERS = 4


class Panel(NamedTuple):
    title: str
    caption: str
    figure: Figure


def write_page(path: Path, summary: dict[str, Any], model: Any, train: Dataset, test: Dataset) -> None:
    summary = json.loads(to_json(summary))
    with matplotlib.rc_context(plots.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        own = _component_panels(model, train, test) if test.is_table else _classifier_panels(summary, model, test)
        panels = [
            {"title": title, "caption": caption, "svg": _svg(figure), "is_wide": figure.get_figwidth() > 6}
            for title, caption, figure in (*own, *_common_panels(summary))
        ]
    environment = jinja2.Environment(loader=jinja2.PackageLoader("lavasp.report", "."), autoescape=True)
    environment.filters |= {"percent": "{:.1%}".format, "plain": _plain}
    config = summary["config"] | {"data": {k: v for k, v in summary["config"]["data"].items() if v is not None}}
    page = environment.get_template("page.html").render(
        summary=summary,
        network=model.network_,
        panels=panels,
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
    )
    write_bytes(path, sealed(page.encode(errors="replace")))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return f"{value:.4g}" if isinstance(value, float) else f"{value:,}" if type(value) is int else str(value)


def _svg(figure: Figure) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return base64.b64encode(content.getvalue()).decode()


def _classifier_panels(summary: dict[str, Any], model: Any, test: Dataset) -> Iterator[Panel]:
    network, rate_hz = model.network_, test.sfreq
    simulator, encoder = Simulator.of(network), network.encoder
    trials = simulator.accept(test.trials)
    names = test.channels or [f"channel {number + 1}" for number in range(test.n_channels)]
    index, *curves = probes.encoded_signal(simulator, trials.span(0, 1))
    source, lag_steps = encoder.source[index], encoder.lag_steps[index]
    what = names[source] if source < len(names) else "a filtered mix of channels"
    what += f", as its change over {lag_steps} step{'s' * int(lag_steps > 1)}" if lag_steps else ""
    caption = f"The first test trial, at the input with most synapses: {what}."
    yield Panel("Signal, spikes and reconstruction", caption, plots.signal(curves[0], curves[1], curves[2], rate_hz))

    classes, firsts = (values[:_MOST_RASTERS] for values in np.unique(test.labels, return_index=True))
    rasters = dict(zip(classes.tolist(), simulator.layer.raster(simulator.encode(trials.take(firsts))), strict=True))
    yield Panel("Spike rasters", "Every neuron, in the first test trial of a class.", plots.rasters(rasters, rate_hz))
    health = summary["health"]
    caption = f"On the training trials. {health['silent_share']:.0%} of the neurons never fire."
    yield Panel("Firing rates", caption, plots.firing_rates(np.array(health["firing_rates"]), rate_hz))
    yield Panel("Weights", f"All {len(network.synapses):,} synapses.", plots.weights(network))
    counts = np.array(summary["test"]["confusion"])
    yield Panel("Confusion matrix", "All test trials.", plots.confusion(counts, summary["test"]["classes"]))
    losses, merit = probes.channel_importance(simulator, trials, test.labels)
    caption = "What is lost when one channel is swapped between test trials. Channels can stand in for each other."
    yield Panel("Which channels matter", caption, plots.importance(losses, names, merit))


def _component_panels(model: Any, train: Dataset, test: Dataset) -> Iterator[Panel]:
    exact = ExactComparison(model, train.X, test.X).exact
    yield Panel(
        "Clusters", "Test rows in the first components.", cluster_figure(model.transform(test.X), exact, test.y)
    )
    names = test.channels or [str(number + 1) for number in range(test.n_channels)]
    yield Panel("Which columns matter", "Each component's direction.", plots.loadings(model.components_, names))
    rasters = {f"Test row {number}": raster[:, :1000] for number, raster in enumerate(model.spikes(test.X[:3]), 1)}
    yield Panel("Spike rasters", "One neuron for each component, at the start of a row.", plots.rasters(rasters, None))
    yield Panel("Weights", f"All {len(model.network_.synapses):,} synapses.", plots.weights(model.network_))


def _common_panels(summary: dict[str, Any]) -> Iterator[Panel]:
    if search := summary.get("search"):
        yield Panel(
            "Search progress", f"The score is {search['score_label']}.", plots.search_progress(search["scores"])
        )
    if cores := summary.get("placement", {}).get("cores"):
        n_synapses, n_chips = sum(core["synapses"] for core in cores), len({core["chip"] for core in cores})
        caption = f"{n_synapses:,} synapses in all." + f" The first of {n_chips} chips is shown." * (n_chips > 1)
        yield Panel("Core map", caption, plots.core_map(cores))
