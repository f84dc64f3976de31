"""brian2-loihi has delays and a refractory period, but no bias and no saturation."""

import brian2
import brian2_loihi as loihi
import numpy as np
import pytest


def simulate(parameters, inputs):
    """Trials run side by side. A group has one leak, and a set of synapses one delay."""
    brian2.prefs.codegen.target = "numpy"
    n_trials, n_inputs, n_steps = inputs.shape
    copies, decay = np.arange(n_trials)[:, None], parameters["voltage_decay"]
    source = loihi.LoihiSpikeGeneratorGroup(n_trials * n_inputs, *np.nonzero(inputs.reshape(-1, n_steps)))
    parts, monitors = [source], []
    for leak in np.unique(decay):
        members = np.flatnonzero(decay == leak)
        group = loihi.LoihiNeuronGroup(
            n_trials * len(members),
            refractory=int(parameters["refractory_delay"]),
            threshold_v_mant=int(parameters["threshold_mantissa"]),
            decay_v=int(leak),
            decay_I=int(parameters["current_decay"]),
        )
        onto = np.isin(parameters["synapse_neuron"], members)
        for delay in np.unique(parameters["delay_steps"][onto]):
            chosen = onto & (parameters["delay_steps"] == delay)
            synapses = loihi.LoihiSynapses(
                source,
                group,
                delay=int(delay),
                w_exp=int(parameters["weight_exponent"]),
                sign_mode=loihi.synapse_sign_mode.MIXED,
                name=f"synapses_{leak}_{delay}",
            )
            synapses.connect(
                i=(copies * n_inputs + parameters["synapse_input"][chosen]).ravel(),
                j=(copies * len(members) + np.searchsorted(members, parameters["synapse_neuron"][chosen])).ravel(),
            )
            synapses.w = np.tile(parameters["weight_mantissa"][chosen], n_trials)
            parts.append(synapses)
        monitors.append((members, loihi.LoihiSpikeMonitor(group)))
        parts += [group, monitors[-1][1]]
    loihi.LoihiNetwork(*parts).run(n_steps, namespace={})

    raster = np.zeros((n_trials, len(decay), n_steps), bool)
    for members, monitor in monitors:
        trial, member = np.divmod(monitor.i[:], len(members))
        raster[trial, members[member], np.asarray(monitor.t).astype(int)] = True
    return raster


@pytest.mark.parametrize("case", ["default", "stdp", "random", "random-refractory", "random-dense"])
def test_no_spike_differs(export, share_differing, case):
    exported = export(case, "loihi1")
    inputs, spikes = exported.trials(20)
    assert share_differing(simulate(dict(np.load(exported.folder / "parameters.npz")), inputs), spikes) == 0
