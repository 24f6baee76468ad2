"""This module sets what was typed or ticked in a form among the page's own glyphs, where a viewer shows it."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw

from extraction.formats.pdf.characters import BREAK, GLYPH, SPACE, Glyphs, letters_of

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # A flag of text fields.
_USUAL_SIZE = 10.0  # Points, for a value with no text beside it.

Box = tuple[float, float, float, float]


def with_form_values(glyphs: Glyphs, page: pypdfium2.PdfPage, upright: pypdfium2.PdfMatrix) -> Glyphs:
    values = [(value, upright.on_rect(*box)) for value, box in _values(page)]
    if not values:
        return glyphs
    x, y = (glyphs["left"] + glyphs["right"]) / 2, glyphs["y"]
    is_kept = np.ones(len(glyphs), bool)
    added, turns = [], [np.arange(len(glyphs), dtype=float)]
    for value, (left, top, right, bottom) in sorted(values, key=lambda pair: pair[1]):
        is_level = (top < y) & (y < bottom + 3)
        is_under = is_level & (left < x) & (x < right)
        if "".join(value.split()) == letters_of(glyphs[is_under]):
            continue  # The page itself prints the value too.
        is_kept &= ~(is_under & np.isin(glyphs["code"], [*map(ord, "_＿.…□☐")]))
        beside = np.flatnonzero(is_level & ~is_under)
        baseline, size, turn = min(bottom, top + _USUAL_SIZE), _USUAL_SIZE, float(len(glyphs))
        if len(beside):
            label = beside[np.argmin(np.abs(x[beside] - left) + y[beside])]
            baseline, size = y[label], glyphs["bottom"][label] - glyphs["top"][label]
            earlier = beside[(x[beside] <= left) & (np.abs(y[beside] - baseline) < 1)]
            turn = earlier[np.argmax(x[earlier])] + 0.5 if len(earlier) else label - 0.5
        added.append(_set(value, left, right, baseline, 0.9 * size))
        turns.append(np.full(len(added[-1]), turn))
        following = glyphs["before"][int(turn + 0.5) :][:1]
        following[:] = np.maximum(following, SPACE)
    order = np.argsort(np.concatenate(turns), kind="stable")
    is_kept = np.append(is_kept, np.ones(len(order) - len(glyphs), bool))
    return np.concatenate([glyphs, *added])[order[is_kept[order]]]


def _set(value: str, left: float, right: float, baseline: float, size: float) -> Glyphs:
    words = value.split()
    glyphs = np.zeros(sum(map(len, words)), GLYPH)
    glyphs["code"], glyphs["index"] = [*map(ord, "".join(words))], -1
    glyphs["before"] = [SPACE * (not place) for word in words for place in range(len(word))]
    glyphs["before"][0] = BREAK
    edges = np.linspace(left + 1, min(right - 1, left + 1 + len(glyphs) * size / 2), len(glyphs) + 1)
    glyphs["left"], glyphs["right"] = edges[:-1], edges[1:]
    glyphs["top"], glyphs["y"], glyphs["bottom"] = baseline - 0.8 * size, baseline, baseline + 0.2 * size
    return glyphs


def _values(page: pypdfium2.PdfPage) -> Iterator[tuple[str, Box]]:
    box = raw.FS_RECTF()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind, value = raw.FPDFAnnot_GetSubtype(annotation), ""
        if kind == raw.FPDF_ANNOT_FREETEXT:  # People fill a form that has no fields by typing over it.
            value = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            value = _field_value(page.formenv, annotation)
        is_shown = not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN and raw.FPDFAnnot_GetRect(annotation, box)
        raw.FPDFPage_CloseAnnot(annotation)
        if is_shown and value.strip() and box.left != box.right:
            yield value, (box.left, box.bottom, box.right, box.top)


def _field_value(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, field) else "☐"
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, field))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, field, option)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, field, option) for option in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(function: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "ignore")
