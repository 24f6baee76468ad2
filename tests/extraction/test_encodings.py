import pytest

from extraction.document import NO_ADDRESS
from extraction.reader import read_document
from extraction.worker import refresh_in
from tests.extraction.documents import ENGLISH, document, refusal

PAGE = b"<title>Tides</title><p>The sea rises twice a day.</p><META"


@pytest.mark.parametrize("url", ["https://example.com/", NO_ADDRESS])
@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_a_page_cut_short_inside_a_meta_tag_is_read(content_type, url):
    assert "rises twice a day" in read_document(PAGE, content_type, url).text
    assert refresh_in(PAGE, content_type, url) is None


TRADITIONAL, SIMPLIFIED = (
    "出差結束後十五日內，請檢附單據辦理核銷。",
    "出差结束后十五日内，请附上单据办理报销。",
)


@pytest.mark.parametrize("named", ["", "; charset=gb18030", "; charset=big5"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{TRADITIONAL}碁～", "cp950"),
        (f"{TRADITIONAL}我哋嘅香港", "big5hkscs"),
        (SIMPLIFIED, "gbk"),
        (TRADITIONAL, "gbk"),
        (TRADITIONAL, "utf-8"),
        (TRADITIONAL, "utf-16"),
        pytest.param(ENGLISH * 3000 + TRADITIONAL, "cp950", id="Chinese after a megabyte of English"),
        pytest.param(
            f'Write <meta charset="gbk">. {ENGLISH * 3000}Müller', "utf-8", id="a quoted declaration"
        ),
    ],
)
def test_a_file_is_read_rightly_whichever_encoding_its_batch_was_given(text, encoding, named):
    assert document(text.encode(encoding), f"text/plain{named}", NO_ADDRESS).text == text


@pytest.mark.parametrize(("text", "encoding"), [("價€", "cp950"), ("Lefèvre", "cp1252"), ("Kovač", "cp1250")])
def test_the_named_encoding_settles_what_is_too_short_to_tell(text, encoding):
    label = {"cp950": "big5"}.get(encoding, encoding)
    assert document(text.encode(encoding), f"text/plain; charset={label}", NO_ADDRESS).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp950", "gbk"])
def test_a_damaged_file_is_refused_and_not_read_as_another_language(encoding):
    whole = (TRADITIONAL * 5).encode(encoding)
    assert refusal(whole + b"\xff " + whole, "text/plain", NO_ADDRESS) == "wrong_encoding"


@pytest.mark.parametrize(
    "text", ["5 µm – 20°C “so”", "pages 12–15", "© 2020", "O’Brien Núñez", "£5 €4", "2 × 2", "à 5"]
)
def test_western_text_with_only_a_few_signs_needs_no_encoding(text):
    assert document(f"{ENGLISH}{text}".encode("cp1252"), "text/plain", NO_ADDRESS).text == f"{ENGLISH}{text}"
