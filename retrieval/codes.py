"""A code or a model number is the same with or without spaces and hyphens. All text here is folded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

_HYPHEN = r"[-_\u2010-\u2015\u2212]"
_GAP = rf"(?: ?{_HYPHEN} ?| )?"
_MOST_PARTS = 6  # Runs of letters or of digits in one code.
_MOST_CODES = 10  # In one query, to bound its cost.

_PART = re.compile(r"[a-z]+|[0-9.]+")
_HYPHENATED = re.compile(rf"(?<![a-z0-9])[a-z0-9]++(?:{_HYPHEN}[a-z0-9]++)+")
# In `RTX 4090`, a word that leads a number may be part of it. In `in 2024` it is not.
_LEAD = r"(?!(?:a|an|and|at|by|for|from|in|is|of|on|or|the|to) )[a-z]{1,8} (?=[0-9])"
_WRITTEN = re.compile(rf"(?<![a-z0-9])(?:{_LEAD})?[a-z0-9]++(?:{_HYPHEN}[a-z0-9]++)*")

_MODEL_NUMBER = re.compile(
    r"(?<![a-z0-9])(?:[a-z]+[-_]?[0-9]|[0-9]+[a-z]+[0-9])[a-z0-9]*(?:[-_.][a-z]*[0-9][a-z0-9]*)*"
)


@dataclass(frozen=True)
class Code:
    typed: str

    @property
    def parts(self) -> list[str]:
        """Return its runs of letters and of digits."""
        return _PART.findall(self.typed)

    @property
    def family(self) -> str:
        """Return what it shares with the others of its series, as KX-2001 does with KX-2067."""
        return "".join(part if part.isalpha() else "0" for part in self.parts)

    @property
    def is_certain(self) -> bool:
        """Tell whether it can be nothing but a code. `top 10`, `5g` and `30-day` can."""
        return bool(re.fullmatch(r"[a-z]\S*[0-9]{2}\S*|[a-z]{2,3} [0-9]{3,}", self.typed))

    @property
    def spellings(self) -> list[str]:
        """Return every word that some way of writing it leaves in the index."""
        parts = self.parts
        return ["".join(parts[start:end]) for start, end in combinations(range(len(parts) + 1), 2)]

    @property
    def pattern(self) -> str:
        """Return a pattern for the whole code, however it is spaced. KX-206 is not in KX-2067."""
        body = _GAP.join(f"{_HYPHEN}?".join(map(re.escape, part)) for part in self.parts)
        return rf"(?<![a-z0-9]){body}(?![0-9]{'' if self.typed[-1].isdigit() else '|[a-z]'})"


def model_numbers(text: str) -> list[Code]:
    """Return the codes that have no space and are no measure: kx-2067 and v1.2, but not `top 10` or 5g."""
    return [Code(each) for each in dict.fromkeys(_MODEL_NUMBER.findall(text))]


def codes_in(query: str) -> list[Code]:
    """Return all that may be a code, so that a search can try its other spellings."""
    written = dict.fromkeys(_WRITTEN.findall(query))
    return [Code(each) for each in written if _is_code(each)][:_MOST_CODES]


def joined_codes(text: str) -> Iterator[str]:
    """Yield each hyphenated code as one word, for a query that leaves the hyphens out."""
    return ("".join(_PART.findall(each)) for each in _HYPHENATED.findall(text) if _is_code(each))


def _is_code(written: str) -> bool:
    parts = _PART.findall(written)
    return len(parts) <= _MOST_PARTS and {part.isdigit() for part in parts} == {True, False}
