"""NIR, which is floating point and continuous in time. Delays are unrolled, since snnTorch and Norse have none."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.deploy.exports.common import Vectors, lif_layer_only, lif_of, no_refractory_period, small_matrix_only
from lavasp.deploy.headroom import bias_drive
from lavasp.deploy.placement import PlacedNetwork
from lavasp.deploy.proof import Proof
from lavasp.deploy.rounding import in_floating_point
from lavasp.engine.inference import Simulator
from lavasp.files import write_bytes
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.wiring import Wiring

STEP_SECONDS = 1e-4  # snnTorch takes no other
_LEAST_LEAK = 2.0**-30  # a time constant must be finite; float32 does not see this leak
# NIR's nodes leave these to the importer, and importers choose differently.
_CONVENTIONS = {
    "step_seconds": STEP_SECONDS,
    "integrator": "forward Euler",
    "reset": "zero",
    "update": "v = v * (1 - step_seconds / tau_mem) + this step's input; if v > v_threshold: spike, and v = 0",
}
_USE = (
    "Run it with this step, forward Euler and a reset to zero, as snnTorch does, and Norse if it is given dt. "
    "Rockpool and Spyx subtract the threshold on reset and choose their own step, so they give other spikes. "
    "Floating point neither truncates the leak nor saturates, so a few spikes may differ anywhere."
)


def wiring_of(network: Network) -> Wiring:
    return Wiring.of(network, unrolled=True)


def obstacles(placed: PlacedNetwork) -> Iterator[str]:
    yield from lif_layer_only(placed)
    yield from no_refractory_period(placed)
    yield from small_matrix_only(placed, wiring_of(placed.network))


def write(placed: PlacedNetwork, vectors: Vectors, folder: Path) -> dict[str, Any]:
    import nir

    neurons, wiring = lif_of(placed), wiring_of(placed.network)
    weights = wiring.synapses.matrix(len(wiring), len(neurons)).T * 2.0**neurons.weight_exponent
    leak, ones = np.maximum(neurons.decay / loihi.DECAY_ONE, _LEAST_LEAK), np.ones(len(neurons))
    nodes = {
        "input": nir.Input(np.array([len(wiring)])),
        "synapses": nir.Affine(np.ascontiguousarray(weights, np.float32), bias_drive(neurons).astype(np.float32)),
        # Not LIF: Norse ignores its r, and snnTorch then misreads unequal leaks. This current lasts one step.
        "neurons": nir.CubaLIF(
            tau_syn=STEP_SECONDS * ones,
            tau_mem=STEP_SECONDS / leak,
            r=1 / leak,
            v_leak=0 * ones,
            # Half a unit of state higher, so that a voltage at the threshold stays silent however it is rounded.
            v_threshold=(neurons.threshold_mantissa + 0.5 / (1 << loihi.MANTISSA_SHIFT)) * ones,
            v_reset=0 * ones,
            w_in=ones,
            metadata=dict(_CONVENTIONS),
        ),
        "output": nir.Output(np.array([len(neurons)])),
    }
    edges = [("input", "synapses"), ("synapses", "neurons"), ("neurons", "output")]
    content = io.BytesIO()  # HDF5 does not survive a full disk
    nir.write(content, nir.NIRGraph(nodes, edges, metadata={"dt": STEP_SECONDS, **_CONVENTIONS}))
    write_bytes(folder / "network.nir", content.getvalue())
    vectors.write(folder, wiring)

    in_floats = Proof.of(vectors.raster, Simulator(in_floating_point(placed.network)).layer.raster(vectors.lines), [])
    return {
        "unrolled": True,
        "dt_seconds": STEP_SECONDS,
        **_CONVENTIONS,
        "use": _USE,
        "spikes_compared": in_floats.spikes_compared,
        "spikes_differing_in_lavasp_float32": in_floats.spikes_differing,
    }
