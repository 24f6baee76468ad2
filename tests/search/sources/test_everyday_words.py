"""A document is found by what was meant: a paraphrase, a code however it is typed, or a row of a table."""

import random
from dataclasses import replace
from itertools import product

import pytest

from extraction.formats.grids import table
from knowledge.indexing.shelf import KnowledgeShelf
from tests.support.knowledge import Owner, draft, fill_vectors

HEADER = "型號 | 品名 | 經銷價"
ROWS = [f"KX-{2001 + n} | 清淨機 | {3000 + 17 * n}" for n in range(80)]
NOTES = {
    "價目表": "\n".join([HEADER, *ROWS]),
    "旅費": "出差結束後十五日內檢附單據核銷。",
    "Hardware": "Laptops are replaced every four years.",
    "工作站": "演算法組的機器配有RTX4090，序號為 SN-123-456。",
    "顯示卡": "設計組使用 RTX 4060。",
    "薪資": "每月薪資於次月五日匯入。",
    "廢水": "新廠須先通過環境評估。",
}


@pytest.fixture
def owner(kaiwu):
    owner = Owner(kaiwu)
    owner.add(*(draft(title, text) for title, text in NOTES.items()))
    return owner


def snippets(owner, query, depth="fast"):
    return [result["snippet"] for result in owner.search(query, search_depth=depth).json()["results"]]


def test_a_code_matches_however_it_is_spaced(owner):
    for typed in ("RTX 4090", "rtx-4090", "ＲＴＸ４０９０", "RTX4090", "sn123456", "SN 123-456"):
        assert owner.titles(typed, search_depth="fast") == ["工作站"], typed
    assert owner.titles("rtx4060", search_depth="fast") == ["顯示卡"]


def test_a_hit_in_a_table_is_its_row_under_the_column_names(owner):
    for typed in ("KX-2067", "kx2067", "KX 2067", "ＫＸ－２０６７", "KX-2067 的經銷價是多少？"):
        assert snippets(owner, typed) == [f"{HEADER}\n{ROWS[66]}"], typed
    assert snippets(owner, "KX-2003 KX-2050") == [f"{HEADER}\n{ROWS[2]}\n{ROWS[49]}"]


def test_everyone_in_a_long_list_of_like_names_is_found(owner):
    names = ["".join(each) for each in product("陳林黃張李吳", "志雅家淑怡宗", "明婷豪芬傑君")]
    random.Random(1).shuffle(names)
    rows = [f"{name} | 客服部 | 專員 | {2000 + n}" for n, name in enumerate(names)]
    owner.add(draft("通訊錄", "\n".join(["姓名 | 部門 | 職稱 | 分機", *rows])))
    for name, row in zip(names[::5], rows[::5], strict=True):
        assert row in "".join(snippets(owner, name)), name


def test_a_long_row_is_shown_whole_wherever_it_matched(owner):
    rows = [f"方案{n} | {'本方案依約定提供到府服務。' * 30} | token{n}x | {n}00" for n in range(8)]
    owner.add(draft("方案", "\n".join(["名稱 | 說明 | 代號 | 月費", *rows])))
    for n, row in enumerate(rows):
        assert snippets(owner, f"token{n}x") == [f"名稱 | 說明 | 代號 | 月費\n{row}"]


def test_a_row_has_its_own_page_when_its_table_runs_over_several(owner):
    text = "\n".join(["型號 | 備註與其他說明事項", "AB-11 | 甲", "AB-22 | 乙", "AB-33 | 丙"])
    paged = draft("型錄", text)
    starts = (0, text.index("AB-22"), text.index("AB-33"))
    owner.add(replace(paged, document=replace(paged.document, text_page_starts=starts)))
    [found] = owner.search("AB-11 AB-33", search_depth="fast").json()["results"]
    assert found["page"] == 1


def test_common_words_are_not_taken_for_a_code_or_a_name(owner):
    owner.add(draft("Report", "The 2024 report on ESG is out."), draft("出勤", "每週的正常工時為四十小時。"))
    assert owner.titles("ESG 2024", search_depth="fast") == ["Report"]
    assert owner.titles("週工時", search_depth="fast") == ["出勤"]


def test_a_code_that_is_in_no_document_finds_nothing(owner):
    for typed in ("KX-3067", "KX-206", "KX-9999 的經銷價是多少？", "RTX 5090"):
        assert snippets(owner, typed) == [], typed


@pytest.mark.parametrize(("query", "title"), [("環評", "廢水"), ("報帳", "旅費"), ("筆電", "Hardware")])
def test_words_alone_know_abbreviations_and_synonyms(owner, query, title):
    assert owner.titles(query, search_depth="fast") == [title]


def test_a_paraphrase_finds_its_document_and_a_strange_name_finds_none(local_models, owner):
    fill_vectors(KnowledgeShelf(owner.id))
    asked = {"出差回來幾天內要報帳？": "旅費", "筆電多久換一次？": "Hardware", "幾時出糧？": "薪資"}
    assert {query: owner.titles(query)[0] for query in asked} == asked
    assert snippets(owner, "kx2067 賣多少錢", "basic")[0] == f"{HEADER}\n{ROWS[66]}"
    for name in ("王小明", "王小明的薪資", "台積電", "John Smith", "KX-3067"):
        for depth in ("fast", "basic", "advanced"):
            assert owner.titles(name, search_depth=depth) == [], (name, depth)


def test_an_answer_knows_a_code_however_it_is_spaced_and_a_word_that_looks_like_a_name(local_models, kaiwu):
    owner, grid = Owner(kaiwu), table([line.split(" | ") for line in (HEADER, *ROWS)])
    prices = draft("價目表", grid.text)
    prices = replace(prices, document=replace(prices.document, markdown=grid.markdown))
    owner.add(prices, draft("請假", "服務滿一年者，每年有特別休假七日。"))
    fill_vectors(KnowledgeShelf(owner.id))
    for query, right in {"kx2067": "4122", "kx2067 的經銷價是多少？": "4122", "特休": "七日"}.items():
        [answer] = owner.search(query, include_answer=True).json()["answer"].splitlines()
        assert right in answer, query


def test_a_guess_is_a_result_but_is_not_quoted(local_models, owner):
    owner.add(draft("Boarding", "Rates\n\nCats are NT$600 per night and dogs NT$900."))
    fill_vectors(KnowledgeShelf(owner.id))
    reply = owner.search("幫兔子剪毛多少錢", include_answer=True).json()
    assert (reply["results"][0]["title"], reply["answer"]) == ("Boarding", None)
    assert reply["results"][0]["score"] < 0.2
