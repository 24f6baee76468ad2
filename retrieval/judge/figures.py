"""Numbers and dates as values, and whether two of them agree."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

REPUBLIC_EPOCH = 1911
_CLOSE = Decimal("0.1")
_FAR = Decimal("0.3")


class Bound(Enum):
    EXACT = auto()
    ABOUT = auto()
    OVER = auto()
    UNDER = auto()
    AT_LEAST = auto()
    AT_MOST = auto()


class Agreement(Enum):
    SAME = auto()
    UNCLEAR = auto()
    CLASH = auto()


@dataclass(frozen=True, slots=True)
class Figure:
    """For a date, `value` is its largest part and `finer` the rest. 1.2萬 has the `step` 1000."""

    value: Decimal
    step: Decimal = Decimal(1)
    bound: Bound = Bound.EXACT
    finer: tuple[int, ...] = ()
    is_date: bool = False
    is_deadline: bool = False  # "Before March 2024" does not imply "before 2024".


def compare(claimed: Figure, stated: Figure) -> Agreement:
    if claimed.value == stated.value and claimed.bound == stated.bound:
        return _by_detail(claimed, stated)
    if abs(claimed.value - stated.value) == REPUBLIC_EPOCH and min(claimed.value, stated.value) < 200:
        return _unless(claimed.is_date or stated.is_date)  # 113年 may be 民國113年.
    if stated.bound is Bound.EXACT and claimed.bound is not Bound.EXACT:
        return _bound_with_exact(claimed, stated.value)
    if claimed.bound != stated.bound:
        return _unless(_allows(stated, claimed.value) or _allows(claimed, stated.value))
    is_rounder = claimed.bound is not Bound.EXACT and _last_place(claimed) > _last_place(stated)
    return _unless(
        (is_rounder and _allows(claimed, stated.value))
        or _rounds(claimed, stated)
        or _rounds(stated, claimed)
    )


def _unless(compatible: bool) -> Agreement:
    return Agreement.UNCLEAR if compatible else Agreement.CLASH


def _by_detail(claimed: Figure, stated: Figure) -> Agreement:
    if any(ours != theirs for ours, theirs in zip(claimed.finer, stated.finer, strict=False)):
        return Agreement.CLASH
    extra_parts = len(claimed.finer) - len(stated.finer)
    is_other_version = claimed.step != stated.step and max(claimed.step, stated.step) < 1  # 3.1 and 3.10
    if extra_parts > 0 or (extra_parts and stated.is_deadline) or is_other_version:
        return Agreement.UNCLEAR
    return Agreement.SAME


def _bound_with_exact(claimed: Figure, exact: Decimal) -> Agreement:
    if not _allows(claimed, exact):
        return Agreement.CLASH
    gap = abs(claimed.value - exact)
    is_close = gap <= abs(exact) * _CLOSE and not (claimed.is_date and gap)
    if claimed.bound is Bound.ABOUT:
        is_close = is_close and gap * 2 <= _last_place(claimed)
    return Agreement.SAME if is_close and not claimed.finer else Agreement.UNCLEAR


def _last_place(figure: Figure) -> Decimal:
    """100 for 1,200."""
    return Decimal(1).scaleb(int(figure.value.normalize().as_tuple().exponent))


def _allows(figure: Figure, value: Decimal) -> bool:
    return {
        Bound.EXACT: value == figure.value,
        Bound.ABOUT: abs(value - figure.value) <= abs(figure.value) * _FAR,
        Bound.OVER: value > figure.value,
        Bound.UNDER: value < figure.value,
        Bound.AT_LEAST: value >= figure.value,
        Bound.AT_MOST: value <= figure.value,
    }[figure.bound]


def _rounds(coarse: Figure, fine: Figure) -> bool:
    """1.2萬 may stand for 12,345, and 3.14 for 3.1416."""
    return coarse.step > fine.step and abs(coarse.value - fine.value) < min(
        coarse.step, abs(fine.value) * _CLOSE
    )
