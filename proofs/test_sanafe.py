import numpy as np
import pytest
import sanafe

# A chip takes seconds to build, so trials share one. Its reset leaves refractory counters, which this gap runs down.
GAP_STEPS = 64


def simulate(path, inputs):
    """The raster, and each trial's joules and seconds."""
    architecture = sanafe.load_loihi()
    network = sanafe.load_net(str(path), architecture)
    n_steps = inputs.shape[2]
    raster, prices = np.zeros((len(inputs), len(network.groups["neurons"]), n_steps), bool), []
    trains = np.pad(inputs, [(0, 0), (0, 0), (0, 1 + GAP_STEPS)]).transpose(1, 0, 2).reshape(inputs.shape[1], -1)
    for neuron, train in zip(network.groups["inputs"], trains.tolist(), strict=True):
        neuron.set_attributes(model_attributes={"spikes": train})
    chip = sanafe.SpikingChip(architecture)
    chip.load(network)
    for spikes in raster:
        result = chip.sim(n_steps + 1, spike_trace=True, processing_threads=1)
        chip.sim(GAP_STEPS, processing_threads=1)
        chip.reset()
        for step, fired in enumerate(result["spike_trace"][1:]):
            spikes[[neuron.neuron_offset for neuron in fired], step] = True
        prices.append((result["energy"]["total"], result["sim_time"]))
    return raster, np.array(prices)


@pytest.mark.parametrize(
    "case",
    ["default", "stdp", "stdp-several-cores", "random", "random-refractory", "random-dense", "random-saturating"],
)
def test_no_spike_differs_and_energy_agrees(export, share_differing, note, case):
    exported = export(case, "sanafe")
    inputs, spikes = exported.trials(12)
    raster, prices = simulate(exported.folder / "network.yaml", inputs)
    assert share_differing(raster, spikes) == 0

    joules, seconds = prices[: len(exported.vectors["spikes"])].mean(axis=0)
    energy_ratio = exported.about["energy_estimate_joules"] / joules
    latency_ratio = exported.about["latency_estimate_seconds"] / seconds
    n_cores = exported.chip.placement().n_cores
    note(f"on {n_cores} cores, {energy_ratio:.3f} of its {joules:.3g} J and {latency_ratio:.3f} of its {seconds:.3g} s")
    assert energy_ratio == pytest.approx(1, abs=0.1)
