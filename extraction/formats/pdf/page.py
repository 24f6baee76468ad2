"""This module takes one page through the steps that turn what it draws into runs of text."""

from contextlib import closing

import pypdfium2

from extraction.formats.pdf.characters import Characters
from extraction.formats.pdf.direction import in_logical_order
from extraction.formats.pdf.drawing import drawn_lines, rules_of
from extraction.formats.pdf.fonts import FontRepair
from extraction.formats.pdf.forms import with_form_values
from extraction.formats.pdf.glyphs import Run, runs_from
from extraction.formats.pdf.nonsense import mark_unmapped
from extraction.formats.pdf.overprints import with_scripts_in_place, without_copies
from extraction.formats.pdf.tables import find_tables, with_tables


def runs_of(page: pypdfium2.PdfPage, repair: FontRepair) -> list[Run]:
    lines = drawn_lines(page)
    with closing(page.get_textpage()) as text_page:
        characters = Characters(page, text_page)
        characters.text = repair.applied(characters)
        if len(glyphs := characters.glyphs()):
            mark_unmapped(glyphs, characters)
            glyphs = in_logical_order(with_scripts_in_place(without_copies(glyphs)))
        if not len(glyphs := with_form_values(glyphs, page, characters.upright)):
            return []
        tables = find_tables(glyphs, *rules_of(lines, characters.upright))
        return with_tables(runs_from(glyphs, characters), tables, characters.height)
