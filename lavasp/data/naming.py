"""What the names of files and folders say: label, subject, session, and the side of an official split."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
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
# Classes are named so too, so this is a person only where something else gives the class.
_LIKELY_SUBJECT = r"(?:pp?|pt|vp|p?id)[-_ ]?\d+"
_COUNTER = r"(?:trial|run|rep|repeat|repetition|rec|record|recording|take|block|sample|epoch|part|r)[-_ ]?\d+"
# These only settle which part of a name is the class, where its layout leaves that open.
_CLASS_WORDS = (
    r"left|right|up|down|hands?|foot|feet|arms?|legs?|wrist|fingers?|tongue|eyes|open|closed?|flex(ion)?|rest(ing)?"
    r"|relax(ed)?|task|baseline|imagery|imagined|real|fast|slow|high|low|positive|negative|happy|sad|calm|stress"
)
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
    above_sessions = None
    for field, keyed in _KEYED.items():
        values = _found_in_all(keyed, rests)
        if field == "subject" and not values and _has_likely_subjects(rests):
            keyed, values = _LIKELY_SUBJECT, _found_in_all(_LIKELY_SUBJECT, rests)
        if not values or (field == "label" and len(set(values)) == 1 < len(values)):
            continue
        _give(facts, field, [_value(value) if field == "label" else value.lower() for value in values])
        if field == "session":
            above_sessions = [_word(keyed).split(rest)[0] for rest in rests]
        rests = _without(keyed, rests)
    folders = [rest.rpartition("/")[0].strip("/") for rest in rests]
    how = "Labels are the class numbers in the files' names."
    if "label" not in facts[0]:
        labels, how = _guess_labels(_without(_COUNTER, rests))
        if labels:
            _give(facts, "label", labels)
        if labels and "the words" in how:
            _give(facts, "doubt", [_doubt(sorted(set(labels)))] * len(facts))
    if "session" not in facts[0] and len(set(folders)) > 1 and "sub-folders" not in how:
        _give(facts, "session", folders)
        above_sessions = [folder.rpartition("/")[0] + "/" for folder in folders]
    if "{session}" not in (pattern or ""):
        _give(facts, "name_parts", list(map(_parts, _without(_COUNTER, above_sessions or rests))))
    how += " data.pattern changes that."
    if pattern is not None:
        facts, how = _by_pattern(names, facts, pattern, strict), ""
    return facts, how


def _found_in_all(pattern: str, rests: list[str]) -> list[str]:
    matches = list(map(_word(pattern).search, rests))
    return [match[0] for match in matches if match] if all(matches) else []


def _without(pattern: str, rests: list[str]) -> list[str]:
    word = _word(pattern)
    return [word.sub("", rest) for rest in rests]


def _has_likely_subjects(rests: list[str]) -> bool:
    if len(set(_found_in_all(_LIKELY_SUBJECT, rests))) < 2:
        return False
    others = _without(f"{_LIKELY_SUBJECT}|{_KEYED['session']}|{_COUNTER}", rests)
    labels, how = _guess_labels(others)
    return bool(_found_in_all(_KEYED["label"], others) or (labels and "the number" not in how))


def _parts(rest: str) -> list[str]:
    """A name's folders, then its words and numbers. Any of them may tell who was recorded, or when."""
    *folders, stem = rest.split("/")
    return [*filter(None, folders), *re.findall(r"[^\W\d_]+|\d+", stem.lower())]


def _give(facts: list[Facts], field: str, values: Sequence[object]) -> None:
    for known, value in zip(facts, values, strict=True):
        known[field] = value


def _value(keyed: str) -> str:
    return re.sub(r"^[a-zA-Z]+[-_ ]?", "", keyed)


def _guess_labels(rests: list[str]) -> tuple[list[str] | None, str]:
    """Sub-folders, or else the words in which names differ, or else the one number that does, if it repeats."""
    folders = [rest.rpartition("/")[0].strip("/") for rest in rests]
    if all(folders) and len(set(folders)) > 1 and not any(re.fullmatch(r"[\d\W_]{6,}", name) for name in folders):
        return _class_folders(folders), "Labels are the names of the sub-folders."
    stems = [rest.rpartition("/")[2] for rest in rests]
    words = [" ".join(part) for part in _differing([re.findall(r"[^\W\d_]+", stem.lower()) for stem in stems])]
    if all(words) and len(set(words)) > 1:
        return words, "Labels are the words in which the files' names differ."
    numbers = _differing([re.findall(r"\d+", stem) for stem in stems])
    if all(len(part) == 1 for part in numbers) and min(Counter(part[0] for part in numbers).values()) > 1:
        return [part[0] for part in numbers], "Labels are the number in which the files' names differ."
    return None, ""


def _doubt(labels: list[str]) -> str:
    """Why these labels cannot be trusted, if one of their words alone would also do and another may be a person."""
    rows = [label.split() for label in labels]
    if len(set(map(len, rows))) > 1:
        return ""
    places = [Counter(words) for words in zip(*rows, strict=True) if len(set(words)) > 1]
    if all(map(_sound_like_classes, places)) or not any(min(place.values()) > 1 for place in places):
        return ""
    first, second = (", ".join(sorted(place)[:3]) for place in places[:2])
    return (
        f"The files' names differ in more than one word ({first}; {second}), so it is unclear what the class is. Set "
        'data.pattern, such as "{subject}_{label}_*", or "{label}_{label}_*" where two words make the class.'
    )


def _sound_like_classes(names: Iterable[str]) -> bool:
    return any(map(_word(_CLASS_WORDS).search, names))


def _class_folders(folders: list[str]) -> list[str]:
    """The innermost folders that differ, unless they look like people within their class's folder."""
    parts = _differing([list(filter(None, folder.split("/"))) for folder in folders])
    outer, inner = ([(part or [folder])[end] for part, folder in zip(parts, folders, strict=True)] for end in (0, -1))
    is_nested = len(set(zip(outer, inner, strict=True))) == len(set(inner)) >= 2 * len(set(outer))
    if is_nested and not all(name[-1].isdigit() for name in outer):
        return outer
    is_known = all(_sound_like_classes([name]) for name in set(outer)) and not _sound_like_classes(set(inner))
    return outer if is_known else inner


def _differing(rows: list[list[str]]) -> list[list[str]]:
    """Each row without the items that all rows have at the same distance from their start or end."""
    for end in (0, -1):
        while all(rows) and len({row[end] for row in rows}) == 1:
            rows = [row[1:] if end == 0 else row[:-1] for row in rows]
    return rows


def _by_pattern(names: Sequence[PurePosixPath], facts: list[Facts], pattern: str, strict: bool) -> list[Facts]:
    expression, fields = _compiled(pattern)
    result = []
    for name, known in zip(names, facts, strict=True):
        depth = pattern.count("/") + 1
        tail = PurePosixPath(*name.parts[-depth:])
        match = expression.fullmatch(str(tail.with_suffix(""))) or expression.fullmatch(str(tail))
        if match is None and strict:
            raise InputError(f"The name {name} does not match data.pattern, {pattern}.")
        guessed = {field: value for field, value in known.items() if field != "label"}
        given: Facts = {}
        for field, value in zip(fields, match.groups() if match else (), strict=False):
            given[field] = f"{given[field]} {value}" if field in given else value
        if "{label}/" in pattern or "{subject}/" in pattern:
            guessed.pop("session", None)
        result.append(guessed | given)
    if not all("label" in known for known in result):
        return [{field: value for field, value in known.items() if field != "label"} for known in result]
    return result


def _compiled(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """With the field of each group."""
    pieces = re.split(r"(\{[^{}]*\}|\*)", pattern)
    fields = [piece[1:-1] for piece in pieces[1::2] if piece != "*"]
    for field in set(fields) - set(FIELDS):
        raise InputError(unknown_name("field in data.pattern", field, FIELDS))
    if len(pieces[1::2]) > _MOST_WILDCARDS:
        raise InputError(f"data.pattern can hold {_MOST_WILDCARDS} fields and stars in all.")
    parts = [
        re.escape(piece) if index % 2 == 0 else "[^/]*?" if piece == "*" else "([^/]+?)"
        for index, piece in enumerate(pieces)
    ]
    return re.compile("".join(parts), re.IGNORECASE), fields


def relative_names(paths: Sequence[Path], root: Path, pattern: str | None) -> list[PurePosixPath]:
    """Names below `root`, with as many folders above it as `pattern` speaks of."""
    n_parts = (pattern or "").count("/") + 1
    return [
        PurePosixPath(*path.absolute().parts[1:][-max(n_parts, len(path.relative_to(root).parts)) :]) for path in paths
    ]
