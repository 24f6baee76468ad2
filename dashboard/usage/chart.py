"""`Chart` lays out stacked bars. Positions are percentages, so the page can draw them at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from django.utils.translation import gettext as _

from dashboard.usage.labels import exactly

COLOURS = 6
_GAP = 0.14  # Of a day's width, on each side of its bar, by eye.
_DATES_SHOWN = 5
_STEPS = 4  # Of the vertical axis.


@dataclass(frozen=True, slots=True)
class Layer:
    name: str
    values: list[float]  # There is one for each day.


class Chart:
    def __init__(self, days: Sequence[date], layers: Sequence[Layer]) -> None:
        self.days, self.layers = days, _within_the_colours([layer for layer in layers if any(layer.values)])
        self._columns = list(zip(*(layer.values for layer in self.layers), strict=True))
        self._step = _round_step(max(map(sum, self._columns), default=1) / _STEPS)

    def shapes(self) -> list[str]:
        """Return an SVG path for each layer, in a box that is one unit a day wide and 100 high."""
        scale, floors, paths = 100 / (self._step * _STEPS), [100.0] * len(self.days), []
        for layer in self.layers:
            bars = []
            for place, value in enumerate(layer.values):
                if value:
                    bars.append(_bar(place, floors[place], value * scale))
                    floors[place] -= value * scale
            paths.append("".join(bars))
        return paths

    def levels(self) -> list[tuple[str, str]]:
        return [(f"{100 - 100 * n / _STEPS}%", _short(n * self._step)) for n in range(_STEPS + 1)]

    def dates(self) -> list[tuple[str, str]]:
        count = len(self.days)
        places = range(count - 1, -1, -math.ceil(count / _DATES_SHOWN))
        return [
            (f"{100 * (n + 0.5) / count:.2f}%", f"{self.days[n].month}/{self.days[n].day}") for n in places
        ]

    def tips(self) -> list[str]:
        return [
            "\n".join([day.isoformat(), *self._parts(column)])
            for day, column in zip(self.days, self._columns, strict=True)
        ]

    def table(self) -> list[tuple[str, list[str]]]:
        """Return a row for each day with any use, newest first."""
        days = reversed(list(zip(self.days, self._columns, strict=True)))
        return [(day.isoformat(), [*map(exactly, (*row, sum(row)))]) for day, row in days if any(row)]

    def _parts(self, column: Sequence[float]) -> list[str]:
        pairs = zip(self.layers, column, strict=True)
        return [f"{layer.name}: {exactly(value)}" for layer, value in pairs if value]


def _within_the_colours(layers: list[Layer]) -> list[Layer]:
    layers = sorted(layers, key=lambda layer: -sum(layer.values))
    if len(layers) <= COLOURS:
        return layers
    rest = zip(*(layer.values for layer in layers[COLOURS - 1 :]), strict=True)
    return [*layers[: COLOURS - 1], Layer(_("Other"), list(map(sum, rest)))]


def _bar(place: int, floor: float, height: float) -> str:
    return f"M{place + _GAP:.2f} {floor:.2f}v{-height:.2f}h{1 - 2 * _GAP:.2f}v{height:.2f}z"


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(least, 1)))
    return next(power * factor for factor in (1, 2, 3, 4, 5, 8, 10) if power * factor >= least)


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
