"""Files that list and label other files: a manifest, or NeuCube's sam1.csv, sam2.csv, ... and tar_class.csv."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lavasp.data.folders import TEXT_SUFFIXES
from lavasp.data.naming import Facts, side_of
from lavasp.data.roles import SIDE_COLUMNS, origin_columns
from lavasp.errors import InputError
from lavasp.files import read_text

_SAMPLE = re.compile(r"sam(?:ple)?[-_ ]?(\d+)(\D.*)?", re.IGNORECASE)
_FILE_COLUMN = re.compile(r"(file|path|recording)[ _]?(name|path)?", re.IGNORECASE)
_MANIFEST_CHARACTERS = 2000


class Listing(NamedTuple):
    files: list[Path]
    facts: list[Facts]
    description: str
    channels: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()


def _named(files: list[Path], pattern: str | re.Pattern[str]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in TEXT_SUFFIXES and re.fullmatch(pattern, path.stem.lower())]


def find_listing(files: list[Path], root: Path) -> Listing | None:
    manifests = [path for path in _named(files, ".*") if path.parent == root and is_manifest(path)]
    if len(manifests) > 1:
        raise InputError(f"There is more than one manifest: {', '.join(map(str, manifests))}. Give one as the path.")
    if manifests:
        return read_manifest(manifests[0], files)
    samples = _named(files, _SAMPLE)
    in_one_folder = len({path.parent for path in samples}) == 1
    return _neucube(samples, files) if samples and (in_one_folder or _named(files, "tar_class.*")) else None


def is_manifest(path: Path) -> bool:
    """A table with a column of files, by its heading or by the extensions in it."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = [line for line in stream.read(_MANIFEST_CHARACTERS).split("\n")[:8] if line[:1] not in "#%"]
    cells = [[cell.strip(' "') for cell in re.split(r"[,;\t|]", line)] for line in lines]
    has_heading = any(
        _FILE_COLUMN.fullmatch(c) and c.lower() != "recording" for row in cells if len(row) > 1 for c in row
    )
    return (
        has_heading
        or sum(len(row) > 1 and bool(re.search(r"\.(csv|txt|tsv|edf|fif)$", row[0], re.I)) for row in cells) > 1
    )


def read_manifest(path: Path, files: list[Path]) -> Listing:
    from lavasp.data.columns import columns_for
    from lavasp.data.tables import read_table

    table = read_table(path)
    file_column = next((name for name in table.columns if _FILE_COLUMN.fullmatch(name)), table.columns[0])
    columns = origin_columns(table.roles)
    if labels := columns_for(table, "label"):
        columns["label"] = labels[0]
    if sides := [name for name in table.columns if name.lower() in SIDE_COLUMNS]:
        columns["is_test"] = sides[0]
    others = [name for name in table.columns if name not in (file_column, *columns.values())]
    if "label" not in columns and len(others) == 1:
        columns["label"] = others[0]
    values = {role: table.labels(name).tolist() for role, name in columns.items()}

    by_name: dict[str, list[Path]] = {}
    for file in files:
        name = file.relative_to(path.parent)
        for key in {name.as_posix(), name.with_suffix("").as_posix(), file.name, file.stem}:
            by_name.setdefault(key.lower(), []).append(file)
    listed: dict[Path, Facts] = {}
    for row, (line, cell) in enumerate(zip(table.line_numbers, table.labels(file_column).tolist(), strict=True)):
        found_files = by_name.get(PurePosixPath(str(cell).replace("\\", "/")).as_posix().lower(), [])
        if len(found_files) != 1 or found_files[0] in listed:
            fault = "is listed twice" if len(found_files) == 1 else f"names {len(found_files)} files in {path.parent}"
            raise InputError(f"{path}, line {line}: '{cell}' {fault}.")
        facts = listed[found_files[0]] = {role: column[row] for role, column in values.items()}
        if "is_test" in facts:
            facts["is_test"] = side_of(PurePosixPath(str(facts["is_test"])))
            if facts["is_test"] is None:
                raise InputError(f"{path}, line {line}: the split must be train or test.")
    suffixes = {file.suffix.lower() for file in listed}
    unlisted = [file.name for file in files if file.suffix.lower() in suffixes and file not in listed and file != path]
    notes = (
        (f"Left out {len(unlisted)} files that {path.name} does not list, such as {unlisted[0]}.",) if unlisted else ()
    )
    return Listing(list(listed), list(listed.values()), f"listed in {path.name}", None, notes)


def _neucube(samples: list[Path], files: list[Path]) -> Listing:
    from lavasp.data.plain_tables import read_labels

    numbers = [int(_SAMPLE.sub(r"\1", path.stem)) for path in samples]
    if repeated := [number for number, count in Counter(numbers).items() if count > 1]:
        twins = " and ".join(str(path) for path, n in zip(samples, numbers, strict=True) if n == repeated[0])
        raise InputError(f"{twins} are both sample {repeated[0]}, so labels cannot be matched to them.")
    samples = [path for _, path in sorted(zip(numbers, samples, strict=True))]
    facts: list[Facts] = [{} for _ in samples]
    if label_files := _named(files, r"tar_class.*|labels?"):
        if len(label_files) > 1:
            raise InputError(f"There is more than one label file: {', '.join(map(str, label_files))}.")
        facts = [{"label": label} for label in read_labels(label_files[0], len(samples), "trial files").tolist()]
    channels = None
    if name_files := _named(files, r"feature_names.*"):
        channels = tuple(name.strip() for name in re.split(r"[\n,;]", read_text(name_files[0])) if name.strip())
    return Listing(samples, facts, "NeuCube layout", channels)
