"""nengo-loihi's emulator has a bias, saturation and a refractory period, but no delays."""

import numpy as np
import pytest
from nengo_loihi.block import Axon, LoihiBlock, Synapse
from nengo_loihi.builder import Model
from nengo_loihi.emulator import EmulatorInterface
from nengo_loihi.inputs import SpikeInput
from scipy import sparse


def simulate(parameters, inputs):
    n_neurons, n_steps = len(parameters["voltage_decay"]), inputs.shape[1]
    taps, tap = np.unique([parameters["synapse_input"], parameters["delay_steps"]], axis=1, return_inverse=True)
    weights = (parameters["weight_mantissa"] * 2.0 ** (6 + parameters["weight_exponent"])).astype(np.int32)
    synapse = Synapse(taps.shape[1])
    synapse.set_weights(sparse.csr_matrix((weights, (tap, parameters["synapse_neuron"])), (taps.shape[1], n_neurons)))
    synapse.weights = [row.astype(np.int32) for row in synapse.weights]

    block = LoihiBlock(n_neurons)
    block.add_synapse(synapse)
    integers = {
        "decay_u": parameters["current_decay"] - 1,
        "decay_v": parameters["voltage_decay"],
        "vth": parameters["threshold_mantissa"] * 64,
        "bias": parameters["bias_mantissa"] << parameters["bias_exponent"],
        "refract_delay": parameters["refractory_delay"],
    }
    for name, value in integers.items():
        setattr(block.compartment, name, np.full(n_neurons, value, np.int32))
    block.compartment.scale_u = False
    block.compartment.vmin, block.compartment.vmax = parameters["voltage_min"], -parameters["voltage_min"]

    source, axon, model = SpikeInput(taps.shape[1]), Axon(taps.shape[1]), Model()
    axon.target = synapse
    source.add_axon(axon)
    for step in range(n_steps):
        source.add_spikes(step + 1, np.flatnonzero((step >= taps[1]) & (inputs[taps[0], (step - taps[1]).clip(0)] > 0)))
    model.add_input(source)
    model.add_block(block)

    with EmulatorInterface(model, seed=0) as emulator:
        emulator.step()  # input acts one step late, so this one has only the bias
        emulator.compartment.voltage[:] = emulator.compartment.ref_count[:] = 0
        return np.array([emulator.step() or emulator.compartment.spiked.copy() for _ in range(n_steps)]).T


@pytest.mark.parametrize(
    "case",
    ["default", "default-4-bits", "stdp", "random-bias", "random-refractory", "random-dense", "random-saturating"],
)
def test_no_spike_differs(export, share_differing, case):
    exported = export(case, "loihi1")
    parameters, (inputs, spikes) = dict(np.load(exported.folder / "parameters.npz")), exported.trials(12)
    assert share_differing(np.array([simulate(parameters, trial) for trial in inputs]), spikes) == 0


def test_the_saturating_case_does_depend_on_the_floor(export):
    exported = export("random-saturating", "loihi1")
    parameters = {**np.load(exported.folder / "parameters.npz"), "voltage_min": -(1 << 30)}
    assert (simulate(parameters, exported.vectors["inputs"][0]) != exported.vectors["spikes"][0]).any()


@pytest.mark.parametrize("case", ["default", "stdp", "stdp-several-cores", "random"])
def test_resource_counts_are_nengos(export, note, case):
    exported = export(case, "loihi1")
    parameters = dict(np.load(exported.folder / "parameters.npz"))
    for position, core in enumerate(exported.chip.placement().cores):
        members = np.flatnonzero(parameters["core"] == position)
        onto = np.isin(parameters["synapse_neuron"], members)
        axons, row = np.unique(parameters["synapse_input"][onto], return_inverse=True)
        column = np.searchsorted(members, parameters["synapse_neuron"][onto])
        delay_bits = int(parameters["delay_steps"][onto].max()).bit_length()
        # From its parts, since SciPy would merge an axon's two synapses onto one neuron.
        starts = np.cumsum([0, *np.bincount(row)])
        indexed = sparse.csr_matrix((np.ones(len(row)), column[np.argsort(row)], starts), (len(axons), len(members)))

        counts = []
        for matrix, compression in [(indexed, 0)] + [(indexed.toarray(), 3)] * (not delay_bits):
            block, synapse = LoihiBlock(len(members)), Synapse(len(axons))
            synapse.set_weights(matrix)
            synapse.format(compression=compression, delay_bits=delay_bits)
            block.add_synapse(synapse)
            block.add_axon(Axon(len(members)))
            block.axons[0].target = Synapse(len(members))
            counts.append(block.utilization())
        theirs = min(counts, key=lambda count: count["synapses"])
        usage, target = core.usage, exported.chip.target
        assert theirs == {
            "compartments": (usage.neurons, target.neurons_per_core),
            "in-axons": (usage.input_axons, target.input_axons_per_core),
            "out-axons": (usage.output_axons, target.output_axons_per_core),
            "synapses": (usage.synapse_bits, target.synapse_bits_per_core),
        }
    note(f"equal on {position + 1} cores")
