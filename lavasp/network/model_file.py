"""The model file: a zip of one JSON manifest and plain .npy arrays. docs/model-file.md is its specification."""

import dataclasses
import io
import json
import math
import os
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from lavasp import __version__
from lavasp.errors import InputError
from lavasp.files import atomic_write, to_json
from lavasp.network.description import Network
from lavasp.network.fields import Array, Part
from lavasp.network.readouts import OutputLayer

FORMAT_VERSION = 2
MANIFEST = "model.json"
MOST_UNPACKED_BYTES = 1 << 31
MOST_MANIFEST_BYTES = 1 << 24
MOST_DEPTH = 32


@dataclass(frozen=True, eq=False)
class SavedModel(Part):
    """A network, with what is needed to give back the object that saved it."""

    network: Network
    saved_by: str
    parameters: dict[str, Any]
    attributes: dict[str, Any]

    def __post_init__(self) -> None:
        self.require(isinstance(self.network, Network), "there is no network")
        self.require(isinstance(self.saved_by, str), "saved_by must be text")
        self.require(
            isinstance(self.parameters, dict) and isinstance(self.attributes, dict),
            "parameters and attributes must be mappings",
        )
        if self.output_layer is not None:
            self.require(isinstance(self.output_layer, OutputLayer), "the output layer is of the wrong kind")
            self.output_layer.check_fit(self.network.readout)

    @property
    def output_layer(self) -> OutputLayer | None:
        """Only a quantised network that decides on the chip has one."""
        return self.attributes.get("output_layer")

    def facts(self) -> dict[str, Any]:
        """What the file holds, as JSON data."""
        network = self.network
        return {
            "saved_by": self.saved_by,
            "parameters": self.parameters,
            "arithmetic": "fixed point" if network.is_fixed_point else "floating point",
            "channels": network.encoder.n_channels,
            "channel_names": network.recording.channels,
            "sfreq_hz": network.recording.sfreq_hz,
            "input_lines": network.encoder.n_lines,
            "synapses": len(network.synapses),
            "neurons": len(network.neurons),
            "classes": getattr(network.readout, "classes", None),
        }


def write_model(path: str | os.PathLike[str], model: SavedModel) -> None:
    arrays: list[Array] = []
    manifest = {"format_version": FORMAT_VERSION, "lavasp": __version__, "model": _flatten(model, arrays)}
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A ZipInfo has a fixed date, so that equal models give equal bytes.
        archive.writestr(zipfile.ZipInfo(MANIFEST), to_json(manifest), zipfile.ZIP_DEFLATED)
        for index, array in enumerate(arrays):
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{index}.npy"), buffer.getvalue(), zipfile.ZIP_DEFLATED)
        if flaw := _flaw(archive):
            raise InputError(f"{path} is not written, since it could not be read again: {flaw}.")


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    with open(path, "rb") as stream:  # noqa: PTH123
        try:
            with zipfile.ZipFile(stream) as archive:
                if flaw := _flaw(archive):
                    raise ValueError(flaw)
                manifest = json.loads(archive.read(MANIFEST))
                if manifest["format_version"] <= FORMAT_VERSION:
                    model = _rebuild(manifest["model"], archive, set())
                    if not isinstance(model, SavedModel):
                        raise ValueError("it holds no model")
                    return model
        except _SIGNS_OF_DAMAGE as error:
            raise InputError(f"{path} is damaged or is not a lavasp model file: {error}") from error
    raise InputError(
        f"{path} has model format {manifest['format_version']}, but lavasp {__version__} reads formats up to "
        f"{FORMAT_VERSION}. Upgrade lavasp."
    )


_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def _flaw(archive: zipfile.ZipFile) -> str | None:
    if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED_BYTES:
        return f"it unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB"
    if MANIFEST not in archive.namelist():
        return f"it has no {MANIFEST}"
    if archive.getinfo(MANIFEST).file_size > MOST_MANIFEST_BYTES:
        return f"its {MANIFEST} is larger than {MOST_MANIFEST_BYTES >> 20} MiB"
    return None


def _flatten(value: Any, arrays: list[Array]) -> Any:
    """`value` as JSON data. Each object has a one-word tag, so that users' own keys are never mistaken for one."""
    if isinstance(value, Part) and dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {type(value).__name__: {name: _flatten(item, arrays) for name, item in fields.items()}}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": f"{len(arrays) - 1}.npy"}
    if isinstance(value, dict):
        return {"dict": [[key, _flatten(item, arrays)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_flatten(item, arrays) for item in value]}
    if isinstance(value, list | range):
        return [_flatten(item, arrays) for item in value]
    return value


def _rebuild(value: Any, archive: zipfile.ZipFile, used_entries: set[str], depth: int = 0) -> Any:
    def rebuilt(item: Any) -> Any:
        return _rebuild(item, archive, used_entries, depth + 1)

    if depth > MOST_DEPTH:
        raise ValueError(f"it is nested more than {MOST_DEPTH} deep")
    if isinstance(value, list):
        return list(map(rebuilt, value))
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    if tag == "array":
        if content in used_entries:  # which would get round the limit on size
            raise ValueError(f"it uses {content} twice")
        used_entries.add(content)
        return _parse_array(archive.read(content))
    if tag == "dict":
        return {key: rebuilt(item) for key, item in content}
    if tag == "tuple":
        return tuple(map(rebuilt, content))
    return Part.kinds[tag](**{name: rebuilt(item) for name, item in content.items()})


def _parse_array(content: bytes) -> Array:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    # np.load would allocate whatever the header asks for.
    if math.prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError("an array is shorter than its header says")
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    return array
