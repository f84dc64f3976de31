"""Run this network in Lava, and compare every spike and every output with the test vectors.

    python run.py                  on the CPU; exits with 0 only if everything matches
    python run.py --hardware       on a Loihi 2 board; lavasp's authors have never run this on one
    python run.py --input X.npy    print the output for each of your own trials, as recorded, in JSON

It needs only lava-nc 0.10.0 and what that installs.
"""

import argparse
import dataclasses
import json
import multiprocessing
import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any

import host
import numpy as np

FOLDER = Path(__file__).resolve().parent
TRIALS_PER_RUN = 16


def import_lava() -> None:
    """Lava uses an unhashable ByteEncoder as a dataclass default, which Python 3.11 and later refuse."""
    plain = dataclasses.dataclass

    def hashable(cls: Any = None, **options: Any) -> Any:
        is_encoder = getattr(cls, "__name__", None) == "ByteEncoder"
        return plain(cls, **options | ({"unsafe_hash": True} if is_encoder else {}))

    vars(dataclasses)["dataclass"] = hashable
    try:
        import lava.magma.compiler.var_model  # noqa: F401
    except ModuleNotFoundError as error:
        sys.exit(f"This needs lava-nc 0.10.0: {error}.")
    finally:
        vars(dataclasses)["dataclass"] = plain


def give_up(seconds: int, *_: Any) -> None:
    """Lava hangs when one of its Processes fails."""
    print(f"Lava did not finish a run within {seconds} s. See --timeout.", file=sys.stderr, flush=True)
    for child in multiprocessing.active_children():
        child.terminate()
    os._exit(1)


def load(name: str) -> dict[str, Any]:
    with np.load(FOLDER / name) as arrays:
        return dict(arrays)


def run(lines: Any, on_board: bool, timeout_seconds: int) -> tuple[Any, Any]:
    """The (trials, neurons, steps) raster and the outputs for encoded trials."""
    import stock_graph

    parameters, graph_type = load("network.npz"), stock_graph.StockGraph
    size = 1 if on_board else TRIALS_PER_RUN
    if "curvature" in parameters:
        if on_board:
            sys.exit("On a board, Izhikevich neurons need microcode of their own. Train with neuron='lif'.")
        from izhikevich import IzhikevichGraph

        graph_type = IzhikevichGraph
    if on_board and not parameters["fits_board"]:
        sys.exit("This network does not fit a Loihi 2 board. Deploy it with --target loihi2 to see why.")
    stock_graph.build_delay_matrices_once()
    signal.signal(signal.SIGALRM, partial(give_up, timeout_seconds))
    pieces = []
    for first in range(0, len(lines), size):
        batch = lines[first : first + size]
        signal.alarm(timeout_seconds)
        try:
            n_steps = batch.shape[2] * int(parameters["hold_steps"])
            pieces.append(graph_type(parameters, len(batch), n_steps, one_output=on_board).run(batch, on_board))
        except stock_graph.BoardError as error:
            sys.exit(str(error))
        signal.alarm(0)
    raster, voltages = (np.concatenate(part) for part in zip(*pieces, strict=True))
    return raster, host.read_out(load("readout.npz") | parameters, raster, voltages)


def check(on_board: bool, timeout_seconds: int) -> bool:
    vectors = load("test_vectors.npz")
    encoder_matches = "X" not in vectors or np.array_equal(
        host.encode(load("encoder.npz"), vectors["X"]), vectors["lines"]
    )
    raster, outputs = run(vectors["lines"], on_board, timeout_seconds)
    expected, differing = vectors["outputs"], np.argwhere((raster != vectors["spikes"]).transpose(0, 2, 1))
    outputs_match = np.allclose(outputs, expected, 1e-9, 0) if expected.ndim == 2 else np.array_equal(outputs, expected)
    n_spikes = np.count_nonzero(raster | vectors["spikes"])
    where = "a Loihi 2 board" if on_board else "Lava's CPU models"
    print(f"{len(differing):,} of {n_spikes:,} spikes differ between {where} and the test vectors.")
    if len(differing):
        print("The first is in trial {}, step {}, neuron {} (from 0).".format(*differing[0]))
    if "X" in vectors:
        print("The encoder's lines", "match." if encoder_matches else "differ.")
    print("The outputs", "match." if outputs_match else "differ.")
    return bool(n_spikes and not len(differing) and encoder_matches and outputs_match)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hardware", action="store_true", help="run on a Loihi 2 board")
    parser.add_argument("--input", type=Path, help="a .npy file of (trials, channels, steps) or (rows, columns)")
    parser.add_argument("--preprocessed", action="store_true", help="the input is band-passed and resampled already")
    parser.add_argument("--timeout", type=int, default=900, help="seconds for one Lava run; 0 for no limit")
    options = parser.parse_args()
    import_lava()
    if options.input is None:
        sys.exit(0 if check(options.hardware, options.timeout) else 1)
    try:
        encoder = load("encoder.npz")
        X = host.accept(encoder, np.load(options.input), options.preprocessed)
        _, outputs = run(host.encode(encoder, X), options.hardware, options.timeout)
    except (EOFError, OSError, ValueError) as error:
        parser.error(f"{options.input}: {error}")
    print("\n".join(json.dumps(output) for output in outputs.tolist()))


if __name__ == "__main__":
    main()
