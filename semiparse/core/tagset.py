"""What must be known of a constituency tag set, as data that a user can replace."""

from __future__ import annotations

import functools
import re
from pathlib import Path

import attrs

from semiparse.core.errors import InputError, Place, unknown
from semiparse.core.files import StrPath, read_toml

_BUNDLED = Path(__file__).with_name("tagsets")


@attrs.frozen
class TagSet:
    """The fields are explained in ``tagsets/penn.toml``, which also gives their defaults."""

    roots: frozenset[str]
    empty_tags: frozenset[str]
    corpus_search_empty: str
    corpus_search_ignored: frozenset[str]
    function_separators: str
    lemma_separator: str
    punctuation: frozenset[str]
    equal_labels: tuple[tuple[str, ...], ...]

    def category(self, label: str) -> str:
        """A phrase label without its function tags and indices."""
        return _category(label, self.function_separators)

    @classmethod
    def load(cls, name: StrPath | TagSet | None = None) -> TagSet:
        """A bundled tag set by name, or a TOML file with the keys that differ from Penn's."""
        if isinstance(name, TagSet):
            return name
        bundled = {path.stem: path for path in _BUNDLED.glob("*.toml")}
        path = bundled.get(str(name or "penn")) or Path(name or "")
        if not path.suffix and not path.is_file():
            raise unknown("tag set", str(name), bundled)
        fields = read_toml(bundled["penn"])
        for key, value in read_toml(path).items():
            if key not in fields:
                raise InputError(str(unknown("key", key, fields)), Place(str(path)))
            if not _same_shape(value, fields[key]):
                raise InputError(f"{key} must be written like {fields[key]!r}", Place(str(path)))
            fields[key] = value
        try:
            re.compile(fields["corpus_search_empty"])
        except RecursionError:
            raise InputError("corpus_search_empty is nested too deeply", Place(str(path))) from None
        except (re.error, OverflowError, ValueError) as error:
            raise InputError(f"corpus_search_empty: {error}", Place(str(path))) from None
        fields["equal_labels"] = tuple(map(tuple, fields["equal_labels"]))
        fields |= {key: frozenset(items) for key, items in fields.items() if type(items) is list}
        return cls(**fields)


@functools.lru_cache(maxsize=1 << 14)
def _category(label: str, separators: str) -> str:
    if len(label) > 1 and label[0] in separators and label[-1] == label[0]:  # like -NONE-
        return label
    return next((label[:i] for i, c in enumerate(label) if i and c in separators), label)


def _same_shape(value: object, example: object) -> bool:
    if isinstance(example, list):
        return isinstance(value, list) and all(_same_shape(item, example[0]) for item in value)
    return isinstance(value, str)


PENN = TagSet.load()
