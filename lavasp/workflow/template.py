"""The config that `lavasp init` writes."""

import json
import os
from pathlib import Path

from lavasp.data.dataset import Dataset
from lavasp.data.loading import NAMES


def config_text(data: Dataset, data_path: str, config_path: Path) -> str:
    if data_path not in NAMES:
        data_path = os.path.relpath(Path(data_path).resolve(), config_path.resolve().parent)
        data_path = f"./{data_path}" if data_path in NAMES else data_path
    facts = data.facts()
    return f"""\
# {facts["trials"]} trials of {facts["channels"]} channels ({data.description}).
data:
  path: {json.dumps(data_path, ensure_ascii=False)}
model:
  kind: spiking       # parameters set here are left out of the search
  max_neurons: 256
search:
  enabled: true       # about a minute on a few hundred trials
evaluation:
  test_share: 0.3     # set aside before anything is fitted
deploy:
  target: loihi2
seed: 0
"""
