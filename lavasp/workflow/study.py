"""The structural-plasticity study, from a config to files on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lavasp import drafts
from lavasp.errors import InputError
from lavasp.files import atomic_write, write_bytes
from lavasp.records import STUDY_FILE, STUDY_FILES, write_record
from lavasp.report.study import study_figures, study_tables
from lavasp.search.study import SEARCHED_NETWORKS, structural_study
from lavasp.workflow.config import Config
from lavasp.workflow.folder import RunOptions, SearchFolder
from lavasp.workflow.run import read_data
from lavasp.workflow.splitting import split


def study(config: Config, out: Path, options: RunOptions, say: Callable[[str], None]) -> dict[str, Any]:
    """Write the study's files to `out`, and give each network's size and mean accuracies."""
    search = config.build_search(options.n_jobs)
    if config.model.kind != "stdp" or search is None or not {"n_hidden"} < set(search.search_space or ()):
        raise InputError("The study needs model.kind: stdp, and a search over n_hidden and other parameters.")
    train, test, account = split(read_data(config)[1], config)
    account.pop("turns", None)  # only the first is used
    with drafts.claimed(out):
        stems = [f"journal-{name}" for name in SEARCHED_NETWORKS]
        folder = SearchFolder(out, [STUDY_FILE], "|".join(stems), options)
        folder.check_room([STUDY_FILE, *STUDY_FILES], stems)
        networks = structural_study(
            search,
            (train.trials, train.labels),
            train.groups,
            (test.trials, test.labels),
            lambda name: folder.journal(f"journal-{name}"),
            say,
            resume=options.resume,
            scheduler=options.scheduler,
        )
        with folder.replacing_result() as draft:
            write_bytes(draft / "study.md", study_tables(networks).encode())
            for name, figure in study_figures(networks).items():
                with atomic_write(draft / f"{name}.png") as stream:
                    figure.savefig(stream, format="png", dpi=120)
            record = {"config": config.model_dump(), "split": account, "networks": networks}
            write_record(draft / STUDY_FILE, record, STUDY_FILES)
    return {
        name: {
            "neurons": network["parameters"]["n_hidden"],
            **{f"accuracy_{trials}": float(np.mean(network[trials]["accuracy"])) for trials in ("searched", "unseen")},
        }
        for name, network in networks.items()
    }
