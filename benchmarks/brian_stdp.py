"""STDPClassifier's network in Brian2's C++ mode, written to be fast there.

Traces belong to neurons, not to synapses, and the learning pathways are off while the weights are frozen.
"""

import tempfile

import brian2 as b2
import numpy as np

from benchmarks.common import child_cpu_seconds


def build(lines, order, weights, neurons, rule):
    """Compile a run that learns from `lines[order]` and then runs all of `lines` (trials, lines, steps).

    Returns a function that runs it and gives its CPU seconds, the learnt weights and the frozen spike counts.
    """
    folder = tempfile.TemporaryDirectory()
    b2.device.reinit()
    b2.set_device("cpp_standalone", build_on_run=False)
    b2.prefs.core.default_float_dtype = np.float32
    step = b2.defaultclock.dt = 1 * b2.ms
    n_steps = lines.shape[2]
    times, indices = np.nonzero(np.concatenate([lines[order], lines]).transpose(0, 2, 1).reshape(-1, len(weights)))
    adjacent = rule.pairing == "adjacent"
    names = {
        "kept": float(1 - neurons.decay[0]),
        "trace_kept": float(np.exp(-1 / rule.tau_steps)),
        "theta": neurons.threshold,
        "dead_steps": neurons.dead_steps,
        "target": rule.target_rate * rule.homeostasis_steps,
        **{name: getattr(rule, name) for name in ("potentiation", "depression", "weight_bound")},
    }

    source = b2.SpikeGeneratorGroup(len(weights), indices, times * step)
    inputs = b2.NeuronGroup(len(weights), "x : 1\nspiking : 1")
    layer = b2.NeuronGroup(
        len(neurons),
        "v : 1\ndrive : 1\ny : 1\nfired : 1\ndead : 1\nrecent : 1\ntotal : 1\nlive : 1 (shared)",
        threshold="v > theta",
        reset=f"v = 0; dead = dead_steps; total += 1; recent += live; y = {'live' if adjacent else 'y + live'}",
    )
    layer.run_regularly(
        f"live = int(timestep(t, dt) % {n_steps} > 0)\n"
        "v = (v * kept + drive) * int(dead <= 0); dead -= 1; drive = 0; y *= trace_kept * live; fired = 0",
        when="groups",
    )
    layer.run_regularly("v = 0; dead = 0", dt=n_steps * step, when="after_resets")
    tracing = [
        inputs.run_regularly("x = 0", dt=n_steps * step, when="start"),
        inputs.run_regularly(
            f"x = ({'x * (1 - spiking)' if adjacent else 'x'} + spiking) * trace_kept; spiking = 0",
            when="end",
        ),
    ]
    marks = b2.Synapses(source, inputs, on_pre="spiking_post = 1")
    marks.connect(j="i")
    marks.pre.order = -9
    pairs = (
        " * int(x_pre > 1.01 * y_post) * (1 - spiking_pre)",
        " * int(y_post > 1.01 * x_line) * (1 - fired_post)",
    )
    gain, loss = pairs if adjacent else ("", "")
    synapses = b2.Synapses(
        source,
        layer,
        "w : 1",
        on_pre={
            "deliver": "drive_post += w",
            "depress": f"w = clip(w - depression * y_post{loss}, -weight_bound, 1)",
        },
        on_post=f"w = clip(w + potentiation * x_pre{gain}, -1, weight_bound); fired_post = live_post".replace(
            "x_pre", "x_line"
        ).replace("spiking_pre", "spiking_line"),
    )
    synapses.connect()
    for name in ("x", "spiking"):
        synapses.variables.add_reference(f"{name}_line", inputs, name, index="_presynaptic_idx")
    synapses.w = weights.ravel()
    synapses.post.order, synapses.deliver.order, synapses.depress.order = -3, -2, -1
    period = rule.homeostasis_steps * step
    homeostasis = [
        synapses.run_regularly(
            f"w = clip(w + {rule.homeostasis_gain} * (target - recent_post) * int(t > 0 * ms), "
            "-weight_bound, weight_bound)",
            dt=period,
            when="start",
        ),
        layer.run_regularly("recent = 0", dt=period, when="after_start"),
    ]

    network = b2.Network(source, inputs, layer, marks, synapses)
    network.run(len(order) * n_steps * step, namespace=names)
    for learning in (synapses.post, synapses.depress, marks.pre, *tracing):
        learning.active = False
    network.run(step, namespace=names)  # the last act of homeostasis, and the last training spikes
    for learning in homeostasis:
        learning.active = False
    layer.total = 0
    network.run(len(lines) * n_steps * step, namespace=names)
    b2.device.build(directory=folder.name, run=False, with_output=False)

    def run():
        process_seconds = child_cpu_seconds(lambda: b2.device.run(folder.name, with_output=False))
        return process_seconds, synapses.w[:].reshape(weights.shape), np.array(layer.total[:])

    return run
