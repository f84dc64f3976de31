"""A chip's limits as data. The built-in ones are YAML files in `limits`, and a user's own has the same form."""

import dataclasses
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.errors import InputError, unknown_name
from lavasp.network import loihi
from lavasp.network.fields import Array
from lavasp.yaml_text import read_yaml

TARGETS = ("loihi1", "loihi2")

# The engine computes in Loihi's formats, so a target's numbers may be narrower but not wider.
_RANGES = {
    "weight_bits": (2, 8),
    "state_bits": (12, 24),
    "input_bits": (6, 18),
    "delay_steps": (0, loihi.DELAY_STEPS_MAX),
    "dead_steps": (0, loihi.DEAD_STEPS_MAX),
    "cores_per_chip": (1, 1 << 16),
}
_COUNT_RANGE = (1, 1 << 40)


@dataclass(frozen=True)
class Target:
    """Bit widths include the sign. `sources` says where each limit comes from. docs/deploying.md explains each."""

    name: str
    weight_bits: int
    state_bits: int
    input_bits: int
    delay_steps: int
    dead_steps: int
    graded_spikes: bool
    programmable_neurons: bool
    refractory_neurons: bool
    parallel_synapses: bool
    neurons_per_core: int
    delay_slots_per_core: int
    least_delay_slots: int
    synapse_bits_per_core: int
    input_axons_per_core: int
    output_axons_per_core: int
    parameter_sets_per_core: int
    cores_per_tile: int
    mesh_height: int
    cores_per_chip: int
    chips: int
    sources: dict[str, str]

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and self.name.isprintable()):
            raise InputError(f"name must be one line of text without control characters, not {self.name!r}.")
        for name, kind in _LIMITS.items():
            value = getattr(self, name)
            if kind is int:
                check_whole(name, value, *_RANGES.get(name, _COUNT_RANGE))
            elif not isinstance(value, bool):
                raise InputError(f"{name} must be true or false, not {value!r}.")

    @property
    def is_narrower_than_loihi(self) -> bool:
        loihi1 = _built_in("loihi1")
        return self.state_bits < loihi1.state_bits or self.input_bits < loihi1.input_bits

    def delay_slots(self, longest_delay_steps: Any) -> Array:
        """What each neuron of a core takes: a power of two, at least two more than the core's longest delay."""
        delays = np.asarray(longest_delay_steps)
        slots = np.where(delays > 0, 2 ** np.ceil(np.log2(delays + 2)), 1).astype(np.int64)
        return np.asarray(np.maximum(slots, self.least_delay_slots))

    def longest_delay_steps(self, n_neurons: int, n_cores: int) -> int | None:
        """The longest delay at which the cores hold the neurons, or None if they are too many at any."""
        per_core = -(-n_neurons // n_cores)
        slots = self.delay_slots(np.arange(self.delay_steps + 1))
        fitting = np.flatnonzero(slots * per_core <= self.delay_slots_per_core)
        return int(fitting[-1]) if len(fitting) and per_core <= self.neurons_per_core else None


_LIMITS = {field.name: field.type for field in dataclasses.fields(Target) if field.type in (int, bool)}

TargetLike = Target | str | os.PathLike[str]


def check_whole(name: str, value: Any, low: int, high: int = _COUNT_RANGE[1]) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= value <= high:
        bounds = f"of at least {low}" if high == _COUNT_RANGE[1] else f"in {low}..{high}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")


def load_target(target: TargetLike) -> Target:
    """The target "loihi1" or "loihi2", or the one in a YAML file."""
    if isinstance(target, Target):
        return target
    if target in TARGETS:
        return _built_in(target)
    if not (isinstance(target, str | os.PathLike) and Path(target).is_file()):
        raise InputError(f"{unknown_name('target', target, TARGETS)} It is not the path of a YAML file either.")
    path = Path(target)
    entries = read_yaml(path)
    try:
        if not isinstance(entries, dict) or not entries:
            raise InputError("a target is a mapping of limits, such as 'weight_bits: 6'.")
        base = entries.pop("based_on", "loihi1")
        if base not in TARGETS:
            raise InputError(unknown_name("based_on", base, TARGETS))
        inherited = dataclasses.asdict(_built_in(base)) | {"name": path.stem}
        return _target_of(entries, inherited, path.name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def core_budget(n_cores: int, target: TargetLike = "loihi1", max_neurons: int = 256) -> dict[str, int]:
    """Settings that keep a `SpikingClassifier` to the neurons and delay slots of `n_cores` cores."""
    check_whole("n_cores", n_cores, 1)
    check_whole("max_neurons", max_neurons, 1)
    chip = load_target(target)
    per_core = min(chip.neurons_per_core, chip.delay_slots_per_core // chip.least_delay_slots)
    n_neurons = max(min(max_neurons, n_cores * per_core), 1)
    return {"max_neurons": n_neurons, "max_delay_steps": chip.longest_delay_steps(n_neurons, n_cores) or 0}


@cache
def _built_in(name: str) -> Target:
    path = Path(__file__).with_name("limits") / f"{name}.yaml"
    return _target_of(read_yaml(path), {"sources": {}}, path.name)


def _target_of(entries: dict[Any, Any], fields: dict[str, Any], file_name: str) -> Target:
    for key, entry in entries.items():
        if key == "name":
            fields["name"] = entry
            continue
        if key not in _LIMITS:
            raise InputError(unknown_name("limit", key, [*_LIMITS, "name", "based_on"]))
        entry = {"source": file_name} | (entry if isinstance(entry, dict) else {"value": entry})
        if entry.keys() != {"value", "source"} or not isinstance(entry["source"], str):
            raise InputError(f"{key} must be a value, or {{value: ..., source: text}}.")
        fields[key], fields["sources"][key] = entry["value"], entry["source"]
    return Target(**fields)
