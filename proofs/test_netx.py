"""netx runs Lava's own LIF, so this proves the file format and not the arithmetic."""

import sys
from unittest.mock import MagicMock

import numpy as np
import pytest

from lavasp.processes.supervisor import run_supervised


def simulate(folder, about, inputs, is_sparse):
    """One trial after another, each in a graph of its own."""
    # Importing netx imports SLAYER, which needs PyTorch, torchvision and OpenCV. A dense layer uses none of them.
    for name in ("torch", "lava.lib.dl.slayer", "lava.lib.dl.slayer.neuron", "lava.lib.dl.slayer.neuron.rf"):
        sys.modules[name] = MagicMock(Tensor=type("Tensor", (), {}))  # SciPy asks whether arrays are tensors
    from lava.lib.dl import netx
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2SimCfg
    from lava.proc.io import sink, source

    from lavasp.processes.stock_graph import build_delay_matrices_once

    build_delay_matrices_once()
    n_neurons = sum(map(len, about["neurons_of_file"].values()))
    raster = np.zeros((len(inputs), n_neurons, inputs.shape[2]), bool)
    for trial, spikes in zip(inputs, raster, strict=True):
        sender, recorders = source.RingBuffer(data=np.pad(trial, [(0, 0), (0, 1)]).astype(int)), []
        for name, members in about["neurons_of_file"].items():
            network = netx.hdf5.Network(str(folder / name), sparse_fc_layer=is_sparse, **about["loader_settings"])
            recorders.append((members, sink.RingBuffer(shape=(len(members),), buffer=trial.shape[1] + 1)))
            sender.s_out.connect(network.inp)
            network.out.connect(recorders[-1][1].a_in)
        sender.run(RunSteps(trial.shape[1] + 1), Loihi2SimCfg(select_tag="fixed_pt"))
        for members, recorder in recorders:
            spikes[members] = recorder.data.get()[:, 1:]
        sender.stop()
    return raster


@pytest.mark.parametrize("case", ["default", "default-4-bits", "stdp-no-refractory", "random", "random-bias"])
def test_the_loader_gives_what_the_export_says(export, share_differing, case):
    exported = export(case, "netx")
    inputs, spikes = exported.vectors["inputs"], exported.vectors["spikes"]
    is_sparse = case.startswith("default")  # DelayDense would take minutes
    raster = run_supervised(
        "proofs.test_netx:simulate", exported.folder, exported.about, inputs, is_sparse, stall_seconds=300
    )
    share = share_differing(raster, spikes)
    assert np.count_nonzero(raster != spikes) == exported.about["spikes_differing_through_rounding"]
    assert share == 0 or exported.chip.network_.neurons.bias_mantissa.any()
