import random
from collections import Counter

import pytest

from retrieval.chinese import fold
from retrieval.glossary import Glossary, Row
from retrieval.glossary.glossary import DATA
from retrieval.glossary.lexicon import key_of

REGIONS = ("TW", "HK", "CN")
REGIONAL_FILES = sorted(DATA.glob("*/*.tsv"))
SHORT_NAMES = DATA / "short-names.tsv"
ORDINARY = DATA / "ordinary.txt"
glossary = Glossary()


def lines(path):
    return [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]


def rows(*paths):
    return [
        [cell.split("|") if cell else [] for cell in line.split("\t")]
        for path in paths
        for line in lines(path)
    ]


def keys(row):
    return {key_of(word.removeprefix("~")) for cell in row for word in cell}


def recognised(row):
    return {key_of(word) for cell in row for word in cell if not word.startswith("~")}


@pytest.mark.parametrize(
    ("query", "region", "expected"),
    [
        ("軟體 工程師", "CN", "软件 工程師"),
        ("软件工程师", "TW", "軟體工程师"),
        ("計程車 收費", "HK", "的士 收費"),
        ("的士 收費", "CN", "出租车 收費"),
        ("川普訪問義大利", "CN", "特朗普訪問意大利"),
        ("雷射印表機", "CN", "激光打印机"),
        ("軟體內存", "TW", "軟體記憶體"),
        ("股票市場內線交易", "CN", "股票市場内幕交易"),
        ("汤姆‧克鲁斯", "TW", "湯姆克魯斯"),
        ("ﬁle Straße…Ｕ盘 ㍿ ABC", "TW", "ﬁle Straße…隨身碟 ㍿ ABC"),
        ("\ud800軟體\x00", "CN", "\ud800软件\x00"),
        ("零件的治具", "CN", "零件的夹具"),
        ("", "CN", ""),
    ],
)
def test_known_words_are_reworded_and_the_rest_is_left_as_typed(query, region, expected):
    assert glossary.reword(query, region) == expected


@pytest.mark.parametrize("word", ["軟體", "软体", "軟件", "软件"])
def test_a_word_is_found_in_either_script(word):
    assert fold(glossary.reword(word, "TW")) == "软体"
    assert fold(glossary.reword(word, "CN")) == "软件"


@pytest.mark.parametrize(("word", "region"), [("筆電", "TW"), ("优盘", "CN"), ("光刻机", "HK")])
def test_a_word_stays_if_the_region_uses_it_or_has_no_wording_listed(word, region):
    assert glossary.synonyms(fold(word))
    assert glossary.reword(word, region) == word


@pytest.mark.parametrize(("clear", "ambiguous"), [("程式", "程序"), ("品質", "质量")])
def test_a_word_with_other_meanings_is_given_but_never_reworded(clear, ambiguous):
    assert glossary.reword(clear, "CN") == glossary.reword(ambiguous, "TW") == ambiguous
    assert glossary.synonyms(fold(clear)) == [(fold(clear), (ambiguous,))]
    assert glossary.synonyms(ambiguous) == []


@pytest.mark.parametrize(
    "text",
    [
        *("法律程序", "核心價值", "土豆", "產品質量", "體內存在", "國內存款", "体内存在", "刺激光線"),
        *("軟體動物", "英勇的士兵", "遇刺身亡", "社會主義工人", "韓國瑜", "主流媒體", "CPU盘点"),
        *("平台大戰", "東北大學", "北大西洋", "完成大業", "一台電腦", "香港大學生", "杜林斯基", "尼加納"),
        *("降低消費", "航空集團", "安全距離", "大量測試", "政治具有", "依法遵守", "電視頻道", "違禁藥物"),
    ],
)
def test_a_word_is_not_found_across_a_boundary_or_inside_another(text):
    assert [glossary.reword(text, region) for region in REGIONS] == [text] * 3
    assert glossary.other_name(text) == text
    assert glossary.synonyms(fold(text)) == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("健保署 電話", "中央健康保險署 電話"),
        ("衛生福利部中央健康保險署", "健保署"),
        ("台积电股价", "台灣積體電路製造股价"),
        ("國立臺灣大學", "台大"),
        ("如何考上台大", "如何考上國立台灣大學"),
        ("台大和北大", "國立台灣大學和北京大学"),
        ("中華民國中央銀行", "台灣央行"),
        ("軟體", "軟體"),
    ],
)
def test_short_and_official_names_replace_each_other(query, expected):
    assert glossary.other_name(query) == expected


def test_an_official_name_is_not_reworded():
    assert glossary.reword("台灣積體電路製造的積體電路", "CN") == "台灣積體電路製造的集成电路"


def test_synonyms_give_each_word_once_with_its_other_folded_wordings():
    assert glossary.synonyms(fold("計程車、USB手指、計程車與勞基法")) == [
        ("计程车", ("的士", "出租车")),
        ("usb手指", ("随身碟", "u盘", "优盘")),
        ("劳基法", ("劳动基准法",)),
    ]


def test_the_operators_rows_win_and_reach_no_other_glossary():
    own = Glossary([Row("軟體", "", "软件产品"), Row("開物 ｜ Kai\tWu ", "", " 开物搜索|"), Row()])
    assert own.reword("軟體 kai wu 滑鼠", "CN") == "软件产品 开物搜索 鼠标"
    assert own.reword("开物搜索", "TW") == "開物"
    assert Glossary().reword("軟體 開物", "CN") == "软件 開物"


def test_an_operators_row_of_one_word_keeps_it_from_being_reworded():
    own = Glossary([Row(taiwan="滑鼠手")])
    assert own.reword("滑鼠手", "CN") == "滑鼠手"
    assert own.synonyms("滑鼠手") == []


def test_words_are_replaced_in_place_whatever_surrounds_them():
    chance = random.Random(1)
    for _ in range(200):
        gaps = ["".join(chance.choices("ßİﬁ㍿…Ａz9 \n😀𠮷é", k=chance.randrange(5))) for _ in range(4)]
        assert glossary.reword("滑鼠".join(gaps), "CN") == "鼠标".join(gaps)


@pytest.mark.parametrize("path", [*REGIONAL_FILES, SHORT_NAMES, ORDINARY], ids=lambda path: path.name)
def test_each_file_says_that_it_is_model_written(path):
    assert "Model-written" in path.read_text("utf-8").splitlines()[0]


@pytest.mark.parametrize("path", [*REGIONAL_FILES, SHORT_NAMES], ids=lambda path: path.name)
def test_each_row_is_well_formed_and_differs_in_more_than_script(path):
    for row in rows(path):
        assert len(row) == (2 if path == SHORT_NAMES else 3), row
        assert sum(map(bool, row)) >= 2, row
        assert all(
            len(word.removeprefix("~")) >= 2 and word == word.strip() for cell in row for word in cell
        ), row
        assert len(keys(row)) >= 2, row
        assert recognised(row), row


def test_no_word_has_two_meanings():
    counts = Counter(key for row in rows(*REGIONAL_FILES, SHORT_NAMES) for key in recognised(row))
    counts.update(set(key_of(" ".join(lines(ORDINARY))).split()))
    assert [key for key, count in counts.items() if count > 1] == []


def test_every_word_is_reworded_to_one_that_the_region_uses():
    for row in rows(*REGIONAL_FILES):
        for region, cell in zip(REGIONS, row, strict=True):
            reworded = {key_of(glossary.reword(word, region)) for word in recognised(row)}
            assert reworded <= (keys([cell]) or keys(row)), row


def test_a_regions_own_word_is_left_as_it_is():
    for row in rows(*REGIONAL_FILES):
        for region, cell in zip(REGIONS, row, strict=True):
            assert all(key_of(glossary.reword(word, region)) == word for word in keys([cell])), row


def test_at_least_7000_pairs_differ_after_folding():
    pairs = [(taiwan[0], mainland[0]) for taiwan, _, mainland in rows(*REGIONAL_FILES) if taiwan and mainland]
    assert sum(fold(taiwan) != fold(mainland) for taiwan, mainland in pairs) >= 7000
