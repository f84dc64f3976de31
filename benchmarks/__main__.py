"""`python -m benchmarks [NAME ...]` prints each benchmark's table as Markdown. LAVASP_DATA names the data."""

import importlib
import sys

NAMES = (
    "stdp_speed",
    "stdp_accuracy",
    "classifier",
    "classifier_search",
    "ablation",
    "pca",
    "search_scale",
    "deap_memory",
    "streaming",
    "deployment",
)

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"Choose from: {', '.join(NAMES)}")
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
