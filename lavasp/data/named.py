"""Data sets that are asked for by name."""

from pathlib import Path

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.errors import InputError

_WRIST_URL = "https://raw.githubusercontent.com/KEDRI-AUT/neucube-cloud-sample-file/135317a/wrist_movement_eeg.zip"
_WRIST_SHA256 = "ba5923be9b7298cdc9aa2922efe9863e8621746ecd5a0a3a63820915f6b08402"


def fetch_wrist() -> Path:
    """KEDRI's wrist-movement EEG (Taylor et al. 2014, MIT licence), downloaded once into the user's cache."""
    import pooch

    try:
        return Path(pooch.retrieve(_WRIST_URL, _WRIST_SHA256, "wrist_movement_eeg.zip", pooch.os_cache("lavasp")))
    except (OSError, ValueError) as error:
        raise InputError(f"The wrist EEG could not be downloaded. Get {_WRIST_URL} and give its path.") from error


def synthetic_eeg(n_trials: int = 150, seed: int = 0) -> Dataset:
    """Generated motor imagery in microvolts: imagining one hand weakens the 11 Hz rhythm of the other side."""
    channels, sfreq_hz, n_steps = ("F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4"), 128.0, 256
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.resize(["left hand", "right hand", "rest"], n_trials))
    frequencies_hz = np.fft.rfftfreq(n_steps, 1 / sfreq_hz)

    def noise(n_sources: int, spectrum: np.ndarray) -> np.ndarray:
        white = np.fft.rfft(rng.standard_normal((n_trials, n_sources, n_steps)))
        return np.fft.irfft(white * spectrum / np.sqrt(np.mean(spectrum**2)))

    background = (np.eye(8) + 0.1) @ noise(8, 1 / (2 + frequencies_hz))
    rhythms = noise(2, np.exp(-((frequencies_hz - 11) ** 2) / 8))
    rhythms[y == "right hand", 0] *= 0.4
    rhythms[y == "left hand", 1] *= 0.4
    reach = np.array([[0.4, 0.1, 1.0, 0.4, 0.1, 0.5, 0.2, 0.1], [0.1, 0.4, 0.1, 0.4, 1.0, 0.1, 0.2, 0.5]])
    X = 10 * background + 14 * reach.T @ rhythms
    return Dataset(X, y, None, sfreq_hz, channels, "synthetic EEG, generated for the demo")
