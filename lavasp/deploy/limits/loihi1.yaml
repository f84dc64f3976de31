name: loihi1
weight_bits: {value: 8, source: "brian2-loihi 0.5.2, loihi_synapses.py: even mantissas in -256..254"}
state_bits: {value: 24, source: "nengo-loihi 1.1.0, builder/discretize.py: U_BITS and a sign"}
input_bits: {value: 16, source: "nengo-loihi 1.1.0, builder/discretize.py: Q_BITS and a sign, less the shift of 6"}
delay_steps: {value: 62, source: "brian2-loihi 0.5.2, loihi_synapses.py"}
dead_steps: {value: 62, source: "nengo-loihi 1.1.0, hardware/nxsdk_objects.py: a refractory setting of 1..63"}
graded_spikes: {value: false, source: "Commonly reported, unconfirmed: spikes are binary"}
programmable_neurons: {value: false, source: "Commonly reported, unconfirmed: the neuron model is fixed"}
refractory_neurons: {value: true, source: "nengo-loihi 1.1.0, block.py: refract_delay"}
parallel_synapses: {value: true, source: "Unconfirmed: brian2-loihi 0.5.2 lets one axon reach a neuron at several delays"}
neurons_per_core: {value: 1024, source: "nengo-loihi 1.1.0, block.py: MAX_COMPARTMENTS"}
delay_slots_per_core: {value: 8192, source: "Unconfirmed: agrees with nengo-loihi's 8 slots for 1,024 neurons"}
least_delay_slots: {value: 8, source: "Unconfirmed: the fewest that public NxSDK programs set"}
synapse_bits_per_core: {value: 1048576, source: "nengo-loihi 1.1.0, block.py: MAX_SYNAPSE_BITS"}
input_axons_per_core: {value: 4096, source: "nengo-loihi 1.1.0, block.py: MAX_IN_AXONS"}
output_axons_per_core: {value: 4096, source: "nengo-loihi 1.1.0, block.py: MAX_OUT_AXONS"}
parameter_sets_per_core: {value: 32, source: "nengo-loihi 1.1.0: sets of decay and refractory settings"}
cores_per_tile: {value: 4, source: "SANA-FE 2.2.9, loihi.yaml"}
mesh_height: {value: 4, source: "SANA-FE 2.2.9, loihi.yaml: 8 x 4 tiles"}
cores_per_chip: {value: 128, source: "nengo-loihi 1.1.0, hardware/allocators.py"}
chips: {value: 32, source: "Unconfirmed: the largest Nahuku board"}
