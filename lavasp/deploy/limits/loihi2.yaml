name: loihi2
weight_bits: {value: 8, source: "lava-dl 0.6.0, slayer/neuron/base.py: even mantissas in -256..254"}
state_bits: {value: 24, source: "Lava 0.10.0, proc/lif/models.py"}
input_bits: {value: 16, source: "Lava 0.10.0, proc/lif/models.py: the precision of a_in"}
delay_steps: {value: 62, source: "lava-dl 0.6.0, netx/utils.py"}
dead_steps: {value: 62, source: "lava-dl 0.6.0, netx/utils.py: the period is made with a delayed synapse"}
graded_spikes: {value: true, source: "Lava 0.10.0, proc/sparse/process.py: num_message_bits"}
programmable_neurons: {value: true, source: "Intel's 2021 brief as quoted by others, unconfirmed: microcode"}
refractory_neurons: {value: false, source: "Lava 0.10.0, proc/lif/models.py: no fixed-point LIFRefractory"}
parallel_synapses: {value: false, source: "Lava 0.10.0, proc/sparse/process.py: one weight and delay for each pair"}
neurons_per_core: {value: 8192, source: "Intel's 2021 brief as quoted by others, unconfirmed"}
delay_slots_per_core: {value: 8192, source: "Not public: Loihi 1's is assumed"}
least_delay_slots: {value: 1, source: "Not public: follows from 8,192 neurons on a core"}
synapse_bits_per_core: {value: 1048576, source: "Not public: Loihi 1's is assumed, of a reported 192 KB in all"}
input_axons_per_core: {value: 4096, source: "Not public: Loihi 1's is assumed"}
output_axons_per_core: {value: 4096, source: "Not public: Loihi 1's is assumed"}
parameter_sets_per_core: {value: 32, source: "Not public: Loihi 1's is assumed"}
cores_per_tile: {value: 4, source: "Not public: Loihi 1's is assumed"}
mesh_height: {value: 4, source: "Not public: Loihi 1's is assumed"}
cores_per_chip: {value: 120, source: "Lava 0.10.0, subcompilers/constants.py: the smaller of 120 and 128"}
chips: {value: 8, source: "Unconfirmed: a Kapoho Point board"}
