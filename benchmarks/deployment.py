"""Accuracy against bits, placing a large network, and the Lava proof against a plain one-trial-at-a-time script."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.model_selection import StratifiedKFold

import lavasp
from benchmarks.common import print_table, wall_seconds, wrist
from lavasp.deploy import accuracy_against_bits, quantise
from lavasp.network.neurons import FixedLif
from lavasp.network.synapses import Synapses
from lavasp.processes.parameters import graph_parameters
from lavasp.processes.supervisor import run_supervised

N_TRIALS = 1000
N_NEURONS = 100_000


def enlarged(network, n_neurons):
    """As many synapses per neuron as the network has, drawn at random from its own."""
    rng = np.random.default_rng(0)
    neuron = np.arange(n_neurons).repeat(round(len(network.synapses) / len(network.neurons)))
    drawn = network.synapses.select(rng.integers(len(network.synapses), size=len(neuron)))
    decay = rng.choice(network.neurons.decay, n_neurons)
    return replace(
        network,
        synapses=Synapses(drawn.line, neuron, drawn.weight, drawn.delay_steps),
        neurons=FixedLif(decay, 0 * decay, network.neurons.threshold_mantissa),
        readout=replace(network.readout, weights=np.zeros((2, n_neurons, len(network.readout.classes)))),
    )


def plain_script(network, inputs):
    """Seconds per trial, without start-up, of the usual loop: set the input, zero the state, run, get the raster."""
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2SimCfg
    from lava.proc.io import sink, source

    from lavasp.processes.stock_graph import StockGraph

    graph = StockGraph(graph_parameters(network), 1, inputs.shape[2])
    inputs = np.pad(inputs, [(0, 0), (0, 0), (0, graph.latency_steps)]).astype(np.int32)
    sender = source.RingBuffer(data=inputs[0])
    sinks = [sink.RingBuffer(shape=members.shape, buffer=graph.n_steps) for members, _ in graph.outputs]
    sender.s_out.connect(graph.inputs)
    for (_, neurons), recorder in zip(graph.outputs, sinks, strict=True):
        neurons.s_out.connect(recorder.a_in)
    config = Loihi2SimCfg(select_tag="fixed_pt")
    sinks[0].run(RunSteps(1), config)

    def one_trial(trial):
        sender.data.set(trial)
        for process in graph.processes:
            for state in (getattr(process, name) for name in ("v", "a_buff") if hasattr(process, name)):
                state.set(np.zeros(state.shape))
        sinks[0].run(RunSteps(graph.n_steps), config)
        return [recorder.data.get() for recorder in sinks]

    seconds, _ = wall_seconds(lambda: [one_trial(trial) for trial in inputs])
    sinks[0].stop()
    return seconds / len(inputs)


def accuracy_table(data):
    rows = []
    for estimator in (lavasp.SpikingClassifier, lavasp.STDPClassifier):
        folds = []
        for parts in StratifiedKFold(5, shuffle=True, random_state=0).split(data.X, data.y):
            train, test = ((data.X[part], data.y[part]) for part in parts)
            model = estimator(random_state=0).fit(*train)
            accuracies = [model.score(*test), *(row["accuracy"] for row in accuracy_against_bits(model, test, train))]
            if estimator is lavasp.SpikingClassifier:
                deciding = quantise(model, calibration=train, decide_on_chip=True)
                accuracies.append(np.mean(deciding.predict(test[0]) == test[1]))
            folds.append(accuracies)
        rows.append([estimator.__name__, *np.mean(folds, axis=0), "-"][:10])
    print_table(["Model", "Trained", *(f"{bits} bits" for bits in range(8, 1, -1)), "Decided on the chip"], rows)


def main():
    data = wrist()
    accuracy_table(data)
    default = lavasp.SpikingClassifier(random_state=0).fit(data.X, data.y)
    large = quantise(enlarged(default.network_, N_NEURONS), "loihi1")
    seconds, placed = wall_seconds(large.placement)
    print_table(
        ["Neurons placed", "Synapses", "Loihi 1 cores", "Seconds"],
        [[N_NEURONS, sum(core.n_synapses for core in placed.cores), placed.n_cores, seconds]],
    )

    X, rows = np.resize(data.X, (N_TRIALS, *data.X.shape[1:])), []
    stdp = lavasp.STDPClassifier(refractory_steps=0, random_state=0).fit(data.X, data.y)
    for name, model, n_plain_trials in (
        ("SpikingClassifier", default, 1),
        ("STDPClassifier, no refractory period", stdp, 10),
    ):
        chip = quantise(model)
        inputs = chip.input_spikes(X[:n_plain_trials], "lava")
        plain = 1 / run_supervised("benchmarks.deployment:plain_script", chip.network_, inputs)
        proof = N_TRIALS / wall_seconds(partial(chip.prove, X))[0]
        rows.append([name, plain, proof, round(proof / plain)])
    print_table(["Model", "Plain script, trials/s", f"Proof of {N_TRIALS:,} trials, trials/s", "Times as fast"], rows)
