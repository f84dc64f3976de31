"""The config that `lavasp init` writes."""

import os
from contextlib import suppress
from pathlib import Path

import yaml

from lavasp.data.dataset import Dataset
from lavasp.data.loading import NAMES
from lavasp.errors import InputError
from lavasp.files import refuse_to_overwrite
from lavasp.yaml_text import read_yaml

_MOST_CLASSES_SHOWN = 30


def check_room_for_config(path: Path, overwrite: bool) -> None:
    """Refuse a path that is taken. `overwrite` frees only an earlier config, lest a slip cost a recording."""
    refuse_to_overwrite(path.parent, [path.name], overwrite)
    if not path.exists() or path.stat().st_size == 0:
        return
    with suppress(InputError):
        if isinstance(tree := read_yaml(path), dict) and "data" in tree and "lavasp" not in tree:  # as a summary has
            return
    raise InputError(f"{path} is not a lavasp config, so it is not replaced. Choose another --out.")


def config_text(data: Dataset, data_path: str, config_path: Path) -> str:
    if data_path not in NAMES:
        data_path = os.path.relpath(Path(data_path).resolve(), config_path.resolve().parent)
        data_path = f"./{data_path}" if data_path in NAMES else data_path
    facts = data.facts()
    if data.is_table:
        size = f"{len(data)} rows of {data.n_channels} columns"
        model = f"kind: pca\n  n_components: {min(3, data.n_channels)}"
        search = "enabled: false      # fitting finds the conductances; a search would only tune the timing"
    else:
        size = f"{len(data)} trials of {data.n_channels} channels"
        model = "kind: spiking       # parameters set here are left out of the search\n  max_neurons: 256"
        search = "enabled: true       # about a minute on a few hundred trials"
    remarks = [f"{size} ({data.description}).", *data.notes]
    if data.y is None and not data.is_table:
        remarks.append("No labels were found. Set pattern, such as '{subject}_{label}', or label_column.")
    given = {"path": data_path, **(data.reading or {})}
    offered: dict[str, object] = {
        "channels": data.channels,
        "classes": list(facts["classes"] or ())[:_MOST_CLASSES_SHOWN],
    }
    if data.sfreq:
        offered |= {"band_hz": [1, min(40, data.sfreq // 4)], "resample_hz": data.sfreq / 2}
    lines = [f"  {key}: {_yaml(value)}" for key, value in given.items()]
    lines += [f"  # {key}: {_yaml(value)}" for key, value in offered.items() if value and key not in given]
    head = "\n".join([*(f"# {_printable(remark)}" for remark in remarks), "data:", *lines])
    return f"""\
{head}
model:
  {model}
search:
  {search}
evaluation:
  test_share: 0.3     # set aside before anything is fitted, unless the files hold an official split
deploy:
  target: loihi2
seed: 0
"""


def _yaml(value: object) -> str:
    return (
        yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=1 << 30)
        .strip()[1:-1]
        .replace("\n", " ")
    )


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
