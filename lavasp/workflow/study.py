"""The structural-plasticity study, from a config to files on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.files import atomic_write, write_json
from lavasp.report.study import study_figures, study_tables
from lavasp.search.study import structural_study
from lavasp.workflow.config import Config
from lavasp.workflow.folder import RunOptions, claimed
from lavasp.workflow.run import read_data
from lavasp.workflow.splitting import split


def study(config: Config, out: Path, options: RunOptions, say: Callable[[str], None]) -> dict[str, Any]:
    """Write the study's files to `out`, and give each network's size and mean accuracies."""
    search = config.build_search(options.n_jobs)
    if config.model.kind != "stdp" or search is None or not {"n_hidden"} < set(search.search_space or ()):
        raise InputError("The study needs model.kind: stdp, and a search over n_hidden and other parameters.")
    train, test, account = split(read_data(config)[1], config)
    with claimed(out, ["study.json", "study.md"], options):
        where = {"resume": options.resume, "scheduler": options.scheduler}
        networks = structural_study(
            search, (train.trials, train.labels), train.groups, (test.trials, test.labels), out, say, **where
        )
        write_json(out / "study.json", {"config": config.model_dump(), "split": account, "networks": networks})
        with atomic_write(out / "study.md") as stream:
            stream.write(study_tables(networks).encode())
        for name, figure in study_figures(networks).items():
            with atomic_write(out / f"{name}.png") as stream:
                figure.savefig(stream, format="png", dpi=120)
    return {
        name: {
            "neurons": network["parameters"]["n_hidden"],
            **{f"accuracy_{trials}": float(np.mean(network[trials]["accuracy"])) for trials in ("searched", "unseen")},
        }
        for name, network in networks.items()
    }
