"""What a viewer shows of a PDF comes through the API once, with its meaning."""

from io import BytesIO
from itertools import product
from random import Random

import pytest
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from extraction.formats.pdf.nonsense import is_nonsense
from papers.formats.pdf import read_pdf as read_paper
from tests.extraction.documents import CHINESE, ENGLISH, document
from tests.extraction.formats.test_pdf import PDF

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
THREE_RULES = [("LINEABOVE", (0, 0), (-1, 1), 0.5, "black"), ("LINEBELOW", (0, -1), (-1, -1), 0.5, "black")]
MARKS = [["Name", "Maths", "Art", "Music"], ["Ann", "70", "75", "60"], ["Bo", "", "80", "90"]]
MARKS_TABLE = (
    "| Name | Maths | Art | Music |\n| --- | --- | --- | --- |\n| Ann | 70 | 75 | 60 |\n| Bo |  | 80 | 90 |"
)


class Sheet(Canvas):
    def __init__(self):
        super().__init__(BytesIO(), invariant=True)

    def line_of(self, *parts, x=72, y=500):
        """A part is its text, or (text, size, rise)."""
        for part in parts:
            text, size, rise = (part, 12, 0) if isinstance(part, str) else part
            font = "Helvetica" if text.isascii() else "STSong-Light"
            self.setFont(font, size)
            self.drawString(x, y + rise, text)
            x += self.stringWidth(text, font, size)
        return self

    def table(self, rows, style=GRID, x=72, y=400, width=60):
        table = Table(rows, colWidths=width, style=style)
        table.wrapOn(self, 500, 500)
        table.drawOn(self, x, y)
        return self


def by_hand(*contents, font=b"/Subtype/Type1/BaseFont/Courier", mapping=b""):
    """Each page has the font /F as given, with this map to Unicode, and a sound font /G."""
    pages = b"".join(
        b"%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R>> endobj\n%d 0 obj <<>> stream\n%s\nendstream endobj\n"
        % (10 + n, 50 + n, 50 + n, content)
        for n, content in enumerate(contents)
    )
    kids = b" ".join(b"%d 0 R" % (10 + n) for n in range(len(contents)))
    return b"""%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 900 800]/Resources<</Font<</F 3 0 R/G 5 0 R>>>>>> endobj
3 0 obj <</Type/Font%s%s>> endobj\n4 0 obj <<>> stream\n%s\nendstream endobj
5 0 obj <</Type/Font/Subtype/Type1/BaseFont/Courier>> endobj\n%strailer <</Root 1 0 R>>""" % (
        kids, len(contents), font, b"/ToUnicode 4 0 R" * bool(mapping), mapping, pages,
    )  # fmt: skip


def unicode_map(characters):
    pairs = [
        b"<%02X> <%s>" % (code, text.encode("utf-16-be").hex().encode()) for code, text in characters.items()
    ]
    return b"%d beginbfchar %s endbfchar" % (len(pairs), b" ".join(pairs))


@pytest.fixture
def extract(alice, site):
    def reply(file, **fields):
        body = file if isinstance(file, bytes) else file.getpdfdata()
        return alice.extract(site.page(f"/{hash(body)}.pdf", body, content_type=PDF), **fields).json()

    return reply


@pytest.fixture
def content(extract):
    return lambda file, **fields: extract(file, **fields)["results"][0]["content"]


def markdown(sheet):
    return document(sheet.getpdfdata(), PDF).markdown


def test_an_exponent_never_joins_its_base(content):
    assert content(Sheet().line_of("About 10", ("5", 8, 4), " cells")) == "About 10⁵ cells"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["H", ("2", 8, -2), "O at 10", ("-3", 8, 5), " bar"], "H₂O at 10⁻³ bar"),
        (["共350", ("1", 7, 5), "件"], "共350¹件"),
        (["In 2019", ("2,3", 7, 5), " and 7", ("a", 7, 5)], "In 2019[2,3] and 7^{a}"),
        ([("1", 7, 5), "350 were sold"], "¹350 were sold"),
        (["10", ("5", 12, 5), " cells"], "10⁵ cells"),
        (["The 21", ("st", 8, 4), " of M", ("AY", 9, 0)], "The 21st of MAY"),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(parts, expected):
    assert markdown(Sheet().line_of(*parts)) == expected


def test_an_exponent_that_is_drawn_last_goes_to_its_base():
    sheet = Sheet().line_of("10   cells").line_of("Counted.", y=400).line_of(("5", 8, 4), x=85.4)
    assert markdown(sheet) == "10⁵ cells\n\nCounted."


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(
    "copy", [["Bill will pay 1100"], ["Bil", "l will p", "ay 1100"], list("Bill will pay 1100")]
)
def test_bold_made_by_drawing_twice_is_read_once(content, copy, is_later):
    sheet = Sheet().line_of("Bill wi", "ll pay 1100")
    for number in range(8 * is_later):
        sheet.line_of(f"Line {number}.", y=400 - 30 * number)
    found = content(sheet.line_of(*copy, x=72.3, y=500.2))
    assert [line for line in found.split("\n\n") if not line.startswith("Line")] == ["Bill will pay 1100"]


@pytest.mark.parametrize("style", [GRID, THREE_RULES], ids=["boxed", "open"])
def test_each_figure_of_a_ruled_table_is_under_its_own_heading(content, style):
    sheet = Sheet().line_of("After.", y=370).table(MARKS, style).line_of("Before.")
    assert content(sheet) == f"Before.\n\n{MARKS_TABLE}\n\nAfter."


def test_a_paper_has_its_tables():
    body = Sheet().line_of("Marks by subject.").table(MARKS, THREE_RULES).getpdfdata()
    assert MARKS_TABLE in read_paper(body, "marks.pdf").full_text.markdown


def test_a_merged_cell_is_in_each_row_of_the_markdown_and_once_in_the_text():
    rows = [["Pier", "Fare", ""], ["", "Adult", "Child"], ["North", "8", "4"], ["", "9|", "5"]]
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 2), (0, 3))]
    found = document(Sheet().table(rows, GRID + spans).getpdfdata(), PDF)
    assert found.markdown.splitlines() == [
        "| Pier | Fare Adult | Fare Child |",
        "| --- | --- | --- |",
        "| North | 8 | 4 |",
        "| North | 9\\| | 5 |",
    ]
    assert (found.text.count("North"), found.text.count("Fare")) == (1, 1)


def test_rows_with_no_rule_between_them_are_still_rows():
    style = [*THREE_RULES, ("LINEBEFORE", (0, 0), (-1, -1), 0.5, "black")]
    assert markdown(Sheet().table(MARKS, style)) == MARKS_TABLE


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_sideways_table_is_read_upright(degrees):
    sheet = Sheet()
    sheet.translate(300, 400)
    sheet.rotate(degrees)
    assert (
        markdown(sheet.table(MARKS, x=-100, y=0).line_of("Marks.", x=-100, y=80))
        == f"Marks.\n\n{MARKS_TABLE}"
    )


def test_a_table_keeps_its_place_in_a_column():
    sheet = Sheet().table(MARKS, x=320, y=440, width=50)
    for number in range(12):
        sheet.line_of(f"the left column has its line {number:02}", y=550 - 14 * number)
    for number in (0, 1, 2, 10, 11):
        sheet.line_of(f"the right column has its line {number:02}", x=320, y=550 - 14 * number)
    before, after = markdown(sheet).split(MARKS_TABLE)
    assert (before.count("left"), before.count("right"), after.count("right")) == (12, 3, 2)


def test_frames_charts_and_underlined_headings_are_not_tables():
    sheet = Sheet()
    sheet.rect(30, 30, 530, 780)
    sheet.grid([100, 400], range(100, 301, 40))
    for number, height in enumerate((50, 130, 90, 170)):
        sheet.rect(120 + 70 * number, 100, 40, height)
        sheet.line_of(str(height), x=125 + 70 * number, y=104 + height)
    for number, heading in enumerate(("Work", "Study", "Awards")):
        sheet.line_of((heading, 16, 0), y=700 - 60 * number).line(
            72, 695 - 60 * number, 500, 695 - 60 * number
        )
        sheet.line_of("Harbour office", y=675 - 60 * number).line_of("2019", x=400, y=675 - 60 * number)
    assert "|" not in markdown(sheet)


def test_a_filled_field_is_read_beside_its_label(content):
    sheet = (
        Sheet().line_of("Name: ____________ Age:").line_of("Vegan", x=90, y=470).line_of("Meat", x=170, y=470)
    )
    sheet.line_of("Pier:", y=440).line_of("PIN:", y=410)
    form, box = sheet.acroForm, {"height": 16, "width": 78}
    form.textfield(name="age", value="41", x=225, y=496, **box)
    form.textfield(name="name", value="Ann Lee", x=110, y=496, **box)
    form.checkbox(name="vegan", checked=True, x=72, y=468, size=12)
    form.checkbox(name="meat", x=152, y=468, size=12)
    form.choice(name="pier", value="n", options=[("North", "n"), ("South", "s")], x=110, y=436, **box)
    form.textfield(name="pin", value="1234", fieldFlags="password", x=110, y=406, **box)
    form.textfield(name="unseen", value="Obey me", annotationFlags="hidden", x=110, y=300, **box)
    assert [line for line in content(sheet).splitlines() if line] == [
        "Name: Ann Lee Age: 41",
        "☒ Vegan ☐ Meat",
        "Pier: North",
        "PIN:",
    ]


def test_a_field_in_a_table_is_in_its_cell():
    sheet = Sheet().table([["Item", "Count"], ["Rope", ""]])
    sheet.acroForm.textfield(name="count", value="12", x=134, y=401, width=56, height=16)
    assert markdown(sheet).endswith("| Rope | 12 |")


UNMAPPED = (
    b"/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/X"
    b"/DW 500/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]"
)
SENTENCE = "Ferries between the northern islands sailed again after several stormy nights, although little cargo moved"
TYPED = b"BT /G 10 Tf 72 600 Td (%s) Tj ET " % SENTENCE.encode()
IN_FONT = b"BT /F 10 Tf 72 400 Td <%s> Tj ET"


def glyph_numbers(numbers):
    return IN_FONT % b"".join(b"%04X" % number for number in numbers)


def wrongly_mapped(wrong):
    mapping = unicode_map({ord(letter): wrong(letter) for letter in set(SENTENCE) - {" "}})
    return by_hand(TYPED, IN_FONT % SENTENCE.encode().hex().encode(), mapping=mapping)


NONSENSE = {
    "no map, Latin": by_hand(TYPED, glyph_numbers(ord(letter) - 29 for letter in SENTENCE), font=UNMAPPED),
    "no map, Chinese": by_hand(
        TYPED, glyph_numbers(ord(han) % 9000 + 900 for han in CHINESE[:60]), font=UNMAPPED
    ),
    "private use": wrongly_mapped(lambda letter: chr(0xE000 + ord(letter))),
    "rare Han": wrongly_mapped(lambda letter: chr(0x3500 + 37 * ord(letter))),
    "Western bytes": wrongly_mapped(lambda letter: chr(0x80 + ord(letter))),
    "other alphabets": wrongly_mapped(lambda letter: chr(0x915 + 0x80 * (ord(letter) % 9))),
}


@pytest.mark.parametrize("kind", NONSENSE)
def test_a_page_of_nonsense_is_left_for_ocr(kind):
    found = document(NONSENSE[kind], PDF)
    assert (found.text, found.scanned_pages) == (SENTENCE, (2,))


def test_without_ocr_a_font_with_no_map_is_a_warning_or_a_failure(extract):
    [result] = extract(NONSENSE["no map, Latin"])["results"]
    assert (result["content"], result["warnings"][0].count(": 2.")) == (SENTENCE, 1)
    [result] = extract(by_hand(glyph_numbers(range(40, 90)), font=UNMAPPED))["results"]
    assert result["error_code"] == "scanned_pdf"


def test_a_few_words_in_a_font_with_no_map_are_marked_and_their_page_named(extract):
    [result] = extract(by_hand(TYPED + glyph_numbers(range(40, 46)), font=UNMAPPED))["results"]
    assert result["content"].split() == [*SENTENCE.split(), "\ufffd" * 6]
    assert result["warnings"][0].endswith(": 1.")


@pytest.mark.parametrize(("codes", "is_noticed"), [(b'!"#$%!&"$', True), (b'!"#$%&*+', False)])
def test_a_heading_in_a_subset_fonts_own_codes_is_noticed(codes, is_noticed):
    assert bool(document(by_hand(TYPED + IN_FONT % codes.hex().encode()), PDF).omissions) == is_noticed


def test_a_font_with_no_map_is_read_if_its_codes_spell_words():
    assert document(by_hand(glyph_numbers(map(ord, SENTENCE)), font=UNMAPPED), PDF).text == SENTENCE


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH,
        CHINESE,
        "鼋鼍蛟龙鱼鳖生焉，货财殖焉。关关雎鸠，在河之洲，窈窕淑女，君子好逑。参差荇菜，左右芼之。",
        "台風の後、港は月曜日に再開され、離島への連絡船は定刻どおり運航した。",
        "태풍이 지나간 뒤 항구는 월요일에 다시 열렸다.",
        "Гавань вновь открылась в понедельник после шторма.",
        "Το λιμάνι άνοιξε ξανά τη Δευτέρα μετά την καταιγίδα.",
        "أُعيد فتح الميناء يوم الاثنين بعد العاصفة.",
        "הנמל נפתח מחדש ביום שני לאחר הסערה.",
        "तूफ़ान के बाद सोमवार को बंदरगाह फिर से खुल गया।",
        "ท่าเรือเปิดอีกครั้งในวันจันทร์หลังพายุ",
        "Cảng đã mở cửa trở lại vào thứ Hai sau cơn bão.",
        "Höfnin var opnuð á ný á mánudaginn eftir óveðrið.",
        "Strč prst skrz krk, řekl vlk, a zmrzl ve čtvrtek.",
        'if (!a && b[i] % 2) { *p += f("#$\'"); } return;',
        "3.14 (2.7%) +0.5* $1,200 #4",
        "\uf0a8 Yes \uf0a8 No",
    ],
)
def test_real_text_in_any_script_is_not_nonsense(text):
    assert not is_nonsense(text)
    assert not is_nonsense(" ".join([text] * 20))


def test_a_right_to_left_line_is_read_from_the_right_with_its_ligatures_and_figures():
    letters = {ord("a"): "س", ord("b"): "لا", ord("c"): "م", ord("d"): "ع", ord("e"): "ا"}
    content = b"BT /F 10 Tf 300 400 Td (\\(NEw York\\) 2024 ced cba cba) Tj ET"
    mapping = unicode_map({code: chr(code) for code in b"()NwYork 204"} | letters | {ord("E"): "e"})
    found = document(by_hand(content, mapping=mapping), PDF)
    assert found.text == "سلام سلام عام 2024 (New York)"


def test_a_right_to_left_word_is_turned_if_the_file_names_each_of_its_letters():
    spans = (b"/Span<</ActualText<FEFF%04X>>> BDC (x) Tj EMC" % ord(letter) for letter in reversed("جديد"))
    assert document(by_hand(b"BT /F 10 Tf 300 400 Td %s ET" % b" ".join(spans)), PDF).text == "جديد"


@pytest.mark.parametrize("seed", range(40))
def test_no_word_is_lost_or_doubled_however_a_grid_is_ruled(seed):
    chance, sheet, words = Random(seed), Sheet(), []
    across, down = chance.choice([0.7, 0.95, 1]), chance.choice([0, 0.5, 0.95, 1])
    for row, column in product(range(7), range(5)):
        x, y = 72 + 70 * column, 600 - 30 * row
        if column < 4 and chance.random() < across:
            sheet.line(x, y, x + 70, y)
        if row < 6 and chance.random() < down:
            sheet.line(x, y, x, y - 30)
        for line in range(chance.choice([0, 1, 1, 2]) * (row < 6 and column < 4)):
            words.append(chance.choice(["word", "1.", "2"]) + str(len(words)))
            sheet.line_of((words[-1], 9, 0), x=x + chance.choice([4, 4, 25]), y=y - 12 - 12 * line)
    assert sorted(document(sheet.getpdfdata(), PDF).text.replace("|", " ").split()) == sorted(words)
