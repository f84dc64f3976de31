"""The limits that a network can break, each with the excess and what to change."""

import math
from collections.abc import Iterator

from lavasp.deploy.headroom import ENGINE_STATE_BITS, allowed, reach
from lavasp.deploy.resources import Usage
from lavasp.deploy.targets import Target
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.neurons import FixedIzhikevich
from lavasp.network.wiring import live_synapses

_FEWEST_USEFUL_NEURONS = 8
_FEWER_INPUTS = "Quantise with prune, or train on fewer channels or with a lower n_rungs or n_taps."
_REMEDIES = {
    "delay_slots": "Train with a lower max_delay_steps.",
    "synapse_bits": f"Lower weight_bits. {_FEWER_INPUTS}",
    "input_axons": _FEWER_INPUTS,
}


def broken_by_network(network: Network, target: Target) -> Iterator[str]:
    """Limits that no placement can mend."""
    if isinstance(network.encoder, GradedEncoder) and not target.graded_spikes:
        yield f"The input is graded spikes, which {target.name} lacks. Choose the target loihi2."
    if isinstance(network.neurons, FixedIzhikevich) and not target.programmable_neurons:
        yield f"{target.name} has no Izhikevich neurons. Train with neuron='lif', or choose the target loihi2."
    longest = live_synapses(network).delay_steps.max(initial=0)
    yield from _excess(
        "The longest delay", longest, target.delay_steps, f"Train with max_delay_steps={target.delay_steps}."
    )
    dead_steps = getattr(network.neurons, "dead_steps", 0)
    yield from _excess(
        "The refractory period", dead_steps, target.dead_steps, f"Train with refractory_steps={target.dead_steps}."
    )
    (drive, voltage), (most_drive, most_voltage) = reach(network, target), allowed(target)
    yield from _excess("The largest input of one step", drive, most_drive, _FEWER_INPUTS)
    if target.state_bits < ENGINE_STATE_BITS:
        if math.isfinite(voltage):
            yield from _excess("The largest voltage", voltage, most_voltage, _FEWER_INPUTS)
        else:
            yield f"Nothing keeps the voltage within {target.state_bits} bits. Train leaky neurons, with neuron='lif'."


def broken_by_core(what: str, usage: Usage, target: Target) -> Iterator[str]:
    """For neurons that cannot be split over cores."""
    for name, used, most in zip(Usage._fields, usage, Usage.allowed_by(target), strict=True):
        remedy = _REMEDIES.get(name, "Choose a target with larger cores, or train with refractory_steps=0.")
        yield from _excess(f"The number of {name.replace('_', ' ')} for {what}", used, most, remedy)


def broken_by_size(usages: list[Usage], n_neurons: int, target: Target, most_cores: int) -> Iterator[str]:
    if len(usages) <= most_cores:
        return
    limits = Usage.allowed_by(target)
    shares = [sum(used) / most for used, most in zip(zip(*usages, strict=True), limits, strict=True)]
    fullest = Usage._fields[shares.index(max(shares))]
    remedies = [f"They are fullest in {fullest.replace('_', ' ')}."]
    if fullest == "delay_slots" and (delay := target.longest_delay_steps(n_neurons, most_cores)) is not None:
        remedies.append(f"Train with max_delay_steps={delay}.")
    elif fullest in _REMEDIES:
        remedies.append(_REMEDIES[fullest])
    n_held = sum(usage.neurons for usage in usages[:most_cores]) * n_neurons // sum(usage.neurons for usage in usages)
    if n_held >= _FEWEST_USEFUL_NEURONS:
        opening = "Or train" if len(remedies) > 1 else "Train"
        remedies.append(f"{opening} about {n_held:,} neurons (max_neurons or n_hidden).")
    else:
        remedies.append(
            "Too few neurons would fit to be of use, so allow more cores, or choose a target with larger ones."
        )
    remedy = " ".join(remedies)
    yield from _excess("The number of cores", len(usages), most_cores, remedy)


def _excess(what: str, needed: float, most: float, remedy: str) -> Iterator[str]:
    if needed > most:
        needed, most = math.ceil(needed), math.floor(most)
        yield f"{what} is {needed:,}, which is {needed - most:,} over the limit of {most:,}. {remedy}"
