from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from extraction.document import Document, ScannedText
from extraction.ocr.tasks import recognised, with_pages
from tests.support.scans import picture, sheet

LEFT = [
    "The first ferry leaves the harbour at",
    "six in the morning and reaches the",
    "island after about fifty minutes if",
    "the sea is calm.",
]
RIGHT = [
    "Tickets are sold on board and at the",
    "office beside the pier until shortly",
    "before the last boat of the day has",
    "left for home.",
]


def read(image, *kind, **options):
    return recognised(picture(image, *kind, **options), 1).text


@pytest.mark.end_to_end
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_page_reads_in_order_whichever_way_up_it_is(ocr, degrees):
    page = sheet("Ferry at nine\nHarbour closed", (260, 110)).rotate(degrees, expand=True)
    assert read(page).split() == ["Ferry", "at", "nine", "Harbour", "closed"]


@pytest.mark.end_to_end
def test_columns_are_read_one_after_the_other_on_a_crooked_page(ocr):
    page = Image.new("L", (760, 150), "white")
    for left, lines in ((20, LEFT), (400, RIGHT)):
        ImageDraw.Draw(page).text((left, 25), "\n".join(lines), font_size=20, spacing=6)
    page = page.rotate(2, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert read(page).split() == " ".join(LEFT + RIGHT).split()


@pytest.mark.end_to_end
@pytest.mark.parametrize("degrees", [0, 270])
def test_vertical_chinese_is_read_from_right_to_left(ocr, degrees):
    page = Image.open(Path(__file__).with_name("vertical.png")).convert("L").rotate(degrees, expand=True)
    assert read(page) == "渡輪每天早上六點從港口出發傍晚回到島上遇到颱風便停止航行"


@pytest.mark.end_to_end
def test_pictures_as_programs_save_them_read_like_a_plain_one(ocr):
    plain = sheet("Ferry at nine")
    clear = Image.new("RGBA", plain.size)
    clear.putalpha(plain.point(lambda grey: 255 - grey))
    deep = plain.convert("I").point(lambda grey: grey * 200 + 9000).convert("I;16")
    fax = plain.resize((600, 70)).convert("1", dither=Image.Dither.NONE)
    texts = [read(clear), read(deep), read(plain.convert("CMYK"), "JPEG"), read(fax, "TIFF", dpi=(204, 98))]
    assert texts == ["Ferry at nine"] * 4


@pytest.mark.end_to_end
def test_a_picture_without_text_is_empty(ocr):
    assert [read(Image.new("L", size, "white")) for size in ((1, 1), (200, 100), (3000, 2))] == [""] * 3


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["", "typed "]), st.sampled_from([None, "", "read"])),
        min_size=1,
        max_size=6,
    )
)
def test_each_page_starts_where_its_text_does(pages):
    typed = [text and f"{text}{number} " for number, (text, _read) in enumerate(pages, 1)]
    starts = tuple(len("".join(typed[:index])) for index in range(len(pages)))
    whole = "".join(typed)
    document = Document(
        None, None, None, None, whole, whole, markdown_page_starts=starts, text_page_starts=starts
    )
    new = {n: text and f"{text} {n}" for n, (_typed, text) in enumerate(pages, 1) if text is not None}
    merged = with_pages(document, {number: ScannedText(text, text) for number, text in new.items()})
    ends = (*merged.text_page_starts[1:], None)
    found = [merged.text[start:end].strip() for start, end in zip(merged.text_page_starts, ends, strict=True)]
    assert found == [new.get(number, text).strip() for number, text in enumerate(typed, 1)]
