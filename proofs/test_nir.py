"""snnTorch and Norse compute in floating point, so their agreement is measured and bounded."""

import nir
import norse.torch
import numpy as np
import pytest
import snntorch
import torch
from neurobench.benchmarks import Benchmark
from neurobench.metrics.static import ConnectionSparsity, Footprint
from neurobench.metrics.workload import ActivationSparsity, SynapticOperations
from neurobench.models import SNNTorchModel, TorchModel
from snntorch.import_nir import import_from_nir

IMPORTERS = {"snntorch": import_from_nir, "norse": lambda graph: norse.torch.from_nir(graph, dt=graph.metadata["dt"])}


@pytest.mark.parametrize("program", IMPORTERS)
@pytest.mark.parametrize("case", ["default", "stdp-no-refractory", "pca-lif", "random-bias"])
def test_nearly_every_spike_agrees(export, share_differing, case, program):
    exported = export(case, "nir")
    inputs, spikes = exported.trials(20)
    module, state, outputs = IMPORTERS[program](nir.read(exported.folder / "network.nir")), None, []
    with torch.no_grad():
        for step in torch.from_numpy(inputs).permute(2, 0, 1):
            output, state = module(step.float(), state)
            outputs.append((output[0] if isinstance(output, tuple) else output).numpy() > 0)
    # Under held input, one spike that comes a step late moves all later ones. The counts still agree.
    assert share_differing(np.stack(outputs, axis=2), spikes) < (0.2 if case == "pca-lif" else 0.005)
    np.testing.assert_allclose(np.sum(outputs, axis=0), spikes.sum(axis=2), atol=2)


def test_counts_are_neurobenchs(export, note):
    exported = export("stdp-no-refractory", "nir")
    nodes = nir.read(exported.folder / "network.nir").nodes
    synapses = torch.nn.Linear(*nodes["synapses"].weight.shape[::-1], bias=False)
    synapses.weight.data = torch.from_numpy(nodes["synapses"].weight)
    kept, threshold = 1 - 1 / nodes["neurons"].r[0], nodes["neurons"].v_threshold[0]
    neurons = snntorch.Leaky(kept, threshold, reset_mechanism="zero", reset_delay=False, init_hidden=True, output=True)
    inputs = torch.from_numpy(exported.chip.input_spikes(exported.X, "nir")).float().permute(0, 2, 1)
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(inputs, torch.zeros(len(inputs))), len(inputs))
    metrics = [[ConnectionSparsity], [ActivationSparsity, SynapticOperations]]
    theirs = Benchmark(SNNTorchModel(torch.nn.Sequential(synapses, neurons)), loader, [], [], metrics).run(quiet=True)

    ours, operations = exported.chip.cost(exported.X), theirs["SynapticOperations"]
    note(theirs)
    assert ours["connection_sparsity"] == pytest.approx(theirs["ConnectionSparsity"], abs=1e-3)  # it rounds
    assert ours["activation_sparsity"] == pytest.approx(theirs["ActivationSparsity"], abs=1e-4)
    assert ours["dense_ops_per_trial"] == pytest.approx(operations["Dense"])
    assert ours["effective_acs_per_trial"] == pytest.approx(operations["Effective_ACs"])
    assert ours["effective_macs_per_trial"] == operations["Effective_MACs"]


@pytest.mark.parametrize("case", ["stdp-no-refractory", "default"])
def test_the_footprint_is_neurobenchs(export, note, case):
    exported = export(case, "loihi1")
    with np.load(exported.folder / "parameters.npz") as stored:
        axons, neurons, delay_steps = stored["synapse_input"], stored["synapse_neuron"], stored["delay_steps"]
    n_neurons, n_parallel = exported.chip.n_neurons, len(axons) - len(set(zip(axons, neurons, strict=True)))
    module = torch.nn.Module()
    for name in ["weights", "delays"] if delay_steps.any() else ["weights"]:
        module.register_buffer(name, torch.zeros(n_neurons, exported.vectors["inputs"].shape[1], dtype=torch.int8))
        module.register_buffer(f"parallel_{name}", torch.zeros(n_parallel, dtype=torch.int8))
    module.register_buffer("voltage_and_current", torch.zeros(2, n_neurons, dtype=torch.int32))
    module.register_buffer("decay_and_bias", torch.zeros(2, n_neurons, dtype=torch.int16))
    module.register_buffer("delayed_input", torch.zeros(delay_steps.max(), n_neurons, dtype=torch.int16))
    note(f"{(theirs := Footprint()(TorchModel(module))):,} bytes")
    assert exported.chip.cost(exported.X[:2])["footprint_bytes"] == theirs
