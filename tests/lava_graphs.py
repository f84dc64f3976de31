"""Graphs as users would build them. Each runs in a supervised worker, so that a fault cannot hang the tests."""

import os
import time
from pathlib import Path

import numpy as np
import psutil
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2SimCfg
from lava.proc.dense.process import Dense
from lava.proc.io import sink, source

from lavasp import processes
from lavasp.files import write_json
from lavasp.processes import graph
from lavasp.processes.blocks.io import FileSink, FileSinkModel
from lavasp.processes.worker import run_steps


def run(first, n_steps, tag, *variables):
    first.run(RunSteps(n_steps), Loihi2SimCfg(select_tag=tag))
    values = [variable.get() for variable in variables]
    first.stop()
    return values


def learn(samples, encoder, weights, rule, neurons, trial_steps, tag):
    signal = source.RingBuffer(data=samples)
    spikes = processes.AEREncoder(encoder, trial_steps)
    synapses = processes.STDPSynapses(weights, rule, trial_steps)
    layer = processes.RefractoryLIF(neurons, trial_steps)
    signal.s_out.connect(spikes.a_in)
    spikes.s_out.connect(synapses.s_in)
    synapses.a_out.connect(layer.a_in)
    layer.s_out.connect(synapses.s_in_bap)
    return run(signal, samples.shape[1], tag, synapses.weights)[0]


def classify(samples, network, trial_steps, tag):
    n_steps = samples.shape[1] + 1
    signal = source.RingBuffer(data=samples)
    spikes = processes.AEREncoder(network.encoder, trial_steps)
    synapses = Dense(weights=network.synapses.matrix(network.encoder.n_lines, len(network.neurons)).T)
    layer = processes.RefractoryLIF(network.neurons, trial_steps)
    readout = processes.DeSNNReadout(network.readout, trial_steps)
    decisions = sink.RingBuffer(shape=readout.s_out.shape, buffer=n_steps)
    signal.s_out.connect(spikes.a_in)
    spikes.s_out.connect(synapses.s_in)
    synapses.a_out.connect(layer.a_in)
    layer.s_out.connect(readout.s_in)
    readout.s_out.connect(decisions.a_in)
    return run(signal, n_steps, tag, decisions.data)[0]


def simulate_without_remembered_matrices(network, lines):
    graph.build_delay_matrices_once = lambda: None
    return graph.simulate(network, lines)[0]


def misbehave(how, report_path):
    def run_spk(model):
        segments = {region.path for region in psutil.Process().memory_maps() if "/psm_" in region.path}
        write_json(report_path, {"group": os.getpgrp(), "segments": sorted(segments)})
        {"raise": lambda: 1 / 0, "die": lambda: os._exit(3), "hang": lambda: time.sleep(60)}[how]()

    FileSinkModel.run_spk = run_spk
    signal, end = source.RingBuffer(data=np.ones((2, 5))), FileSink(Path("spikes"), [2], 5)
    signal.s_out.connect(end.inputs[0])
    run_steps(signal, 5, Loihi2SimCfg(), lambda: end.steps_done)
