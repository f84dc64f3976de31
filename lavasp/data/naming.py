"""What the names of files and folders say: label, subject, session, and the side of an official split."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from lavasp.errors import InputError, unknown_name

Facts = dict[str, Any]

FIELDS = ("label", "subject", "session")
_MOST_WILDCARDS = 6
_KEYED = {
    "subject": r"(?:subject|subj|sub|participant|patient|person|user|s)[-_ ]?\d+|(?:sub|subject)-[a-z0-9]+",
    "session": r"(?:session|sess|ses|day)[-_ ]?\d+|ses-[a-z0-9]+",
    "label": r"(?:class|label|condition|cond|gesture|c)[-_ ]?\d+|(?:class|label|task)-[a-z0-9]+",
}
_COUNTER = r"(?:trial|run|rep|repeat|repetition|rec|record|recording|take|block|sample|epoch|part|r)[-_ ]?\d+"
_SIDE = r"(?:train(?:ing)?|test(?:ing)?)|(?<=\.)(?:tra|tes)$"


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z]|(?<=\d)\d)", re.IGNORECASE)


def side_of(name: PurePosixPath) -> bool | None:
    """True for the test side of an official split, False for the training side."""
    words = _word(_SIDE).findall(str(name))
    return words[-1].lower().startswith("tes") if words else None


def facts_from_names(names: Sequence[PurePosixPath], pattern: str | None, strict: bool) -> tuple[list[Facts], str]:
    """Each file's facts, and a sentence on where labels come from. Names are relative to the data's folder."""
    facts: list[Facts] = [{} for _ in names]
    sides = [side_of(name) for name in names]
    rests = [str(name.with_suffix("")) for name in names]
    if set(sides) == {True, False}:
        rests = [_word(_SIDE).sub("", rest) for rest in rests]
        _give(facts, "is_test", sides)
    for field, keyed in _KEYED.items():
        matches = [_word(keyed).search(rest) for rest in rests]
        if all(matches):
            values = [match[0] for match in matches if match]
            if field == "label" and len(set(values)) == 1 < len(values):
                continue
            _give(facts, field, [_value(value) if field == "label" else value.lower() for value in values])
            rests = [_word(keyed).sub("", rest) for rest in rests]
    folders = [rest.rpartition("/")[0].strip("/") for rest in rests]
    how = "Labels are the class numbers in the files' names."
    if "label" not in facts[0]:
        labels, how = _guess_labels([_word(_COUNTER).sub("", rest) for rest in rests])
        if labels:
            _give(facts, "label", labels)
    if "session" not in facts[0] and len(set(folders)) > 1 and "sub-folders" not in how:
        _give(facts, "session", folders)
    how += " data.pattern changes that."
    if pattern is not None:
        facts, how = _by_pattern(names, facts, pattern, strict), ""
    return facts, how


def _give(facts: list[Facts], field: str, values: Sequence[object]) -> None:
    for known, value in zip(facts, values, strict=True):
        known[field] = value


def _value(keyed: str) -> str:
    return re.sub(r"^[a-zA-Z]+[-_ ]?", "", keyed)


def _guess_labels(rests: list[str]) -> tuple[list[str] | None, str]:
    """Sub-folders, or else the words in which names differ, or else the one number that does, if it repeats."""
    folders = [rest.rpartition("/")[0].strip("/") for rest in rests]
    if all(folders) and len(set(folders)) > 1 and not any(re.fullmatch(r"[\d\W_]{6,}", name) for name in folders):
        parts = _differing([folder.split("/") for folder in folders])
        return [part[-1] if part else folder for part, folder in zip(parts, folders, strict=True)], (
            "Labels are the names of the sub-folders."
        )
    stems = [rest.rpartition("/")[2] for rest in rests]
    words = [" ".join(part) for part in _differing([re.findall(r"[^\W\d_]+", stem.lower()) for stem in stems])]
    if all(words) and len(set(words)) > 1:
        return words, "Labels are the words in which the files' names differ."
    numbers = _differing([re.findall(r"\d+", stem) for stem in stems])
    if all(len(part) == 1 for part in numbers) and min(Counter(part[0] for part in numbers).values()) > 1:
        return [part[0] for part in numbers], "Labels are the number in which the files' names differ."
    return None, ""


def _differing(rows: list[list[str]]) -> list[list[str]]:
    """Each row without the items that all rows have at the same distance from their start or end."""
    for end in (0, -1):
        while all(rows) and len({row[end] for row in rows}) == 1:
            rows = [row[1:] if end == 0 else row[:-1] for row in rows]
    return rows


def _by_pattern(names: Sequence[PurePosixPath], facts: list[Facts], pattern: str, strict: bool) -> list[Facts]:
    expression = _compiled(pattern)
    result = []
    for name, known in zip(names, facts, strict=True):
        depth = pattern.count("/") + 1
        tail = PurePosixPath(*name.parts[-depth:])
        match = expression.fullmatch(str(tail.with_suffix(""))) or expression.fullmatch(str(tail))
        if match is None and strict:
            raise InputError(f"The name {name} does not match data.pattern, {pattern}.")
        guessed = {field: value for field, value in known.items() if field != "label"}
        given = match.groupdict() if match else {}
        if "{label}/" in pattern or "{subject}/" in pattern:
            guessed.pop("session", None)
        result.append(guessed | given)
    if not all("label" in known for known in result):
        return [{field: value for field, value in known.items() if field != "label"} for known in result]
    return result


def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{[^{}]*\}|\*)", pattern)
    fields = [piece[1:-1] for piece in pieces[1::2] if piece != "*"]
    for field in set(fields) - set(FIELDS):
        raise InputError(unknown_name("field in data.pattern", field, FIELDS))
    if len(set(fields)) < len(fields) or len(pieces[1::2]) > _MOST_WILDCARDS:
        raise InputError(f"data.pattern can hold each field once, and {_MOST_WILDCARDS} fields and stars in all.")
    return re.compile(
        "".join(
            re.escape(piece) if index % 2 == 0 else "[^/]*?" if piece == "*" else f"(?P<{piece[1:-1]}>[^/]+?)"
            for index, piece in enumerate(pieces)
        ),
        re.IGNORECASE,
    )


def relative_names(paths: Sequence[Path], root: Path, pattern: str | None) -> list[PurePosixPath]:
    """Names below `root`, with as many folders above it as `pattern` speaks of."""
    n_parts = (pattern or "").count("/") + 1
    return [
        PurePosixPath(*path.absolute().parts[1:][-max(n_parts, len(path.relative_to(root).parts)) :]) for path in paths
    ]
