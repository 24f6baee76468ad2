import random

import pytest

from retrieval.chinese import fold, to_simplified, to_traditional
from retrieval.index.terms import terms_from, terms_of
from retrieval.traditional import WORDS
from retrieval.visible import visible
from retrieval.wording import spaced, words_in


@pytest.mark.parametrize(
    ("traditional", "simplified"),
    [
        ("台積電 股價", "台积电 股价"),
        ("法律程序", "法律程序"),
        ("核心價值", "核心价值"),
        ("麵包", "面包"),
        ("為什麼", "为什么"),
    ],
)
def test_only_the_script_changes(traditional, simplified):
    assert (to_simplified(traditional), to_traditional(simplified)) == (simplified, traditional)
    assert fold(traditional) == fold(simplified)


@pytest.mark.parametrize(
    "traditional",
    [
        *(
            "電話何時被發明",
            "參與製造",
            "電機製造商",
            "醫生發現",
            "鏡頭發現",
            "頭髮出油",
            "脫髮問題",
            "理髮師",
        ),
        *("美國歷史", "農曆新年", "並成為首都", "合併為一家", "證明了這點", "一目瞭然", "但是只有", "兩隻貓"),
        *("海洋面積", "麵包店", "考試制度", "軍事干預", "互相衝突", "稱帝後", "這家俱樂部"),
        *("埃里克說", "離城10里", "學校裡面", "頭髮\n發明 a😀"),
    ],
)
def test_conversion_does_not_read_across_the_edge_of_a_word(traditional):
    assert to_traditional(to_simplified(traditional)) == traditional


def test_known_words_take_hong_kongs_forms_there():
    assert to_traditional("这里的说明", "HK") == "這裏的説明"


def test_a_stray_simplified_character_is_converted_and_the_traditional_rest_is_not():
    assert to_traditional("范先生說這會干擾鄰里以后的软體") == "范先生說這會干擾鄰里以後的軟體"


def test_conversion_keeps_the_length_of_any_text():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices("這個軟體们头发明里面克1a \0\n\uf900𠮷😀", k=chance.randrange(12)))
        converted = [to_simplified(text), to_traditional(text), to_traditional(text, "HK")]
        assert [len(each) for each in converted] == [len(text)] * 3


def test_no_known_word_has_two_traditional_forms():
    lines = WORDS.read_text("utf-8").splitlines()
    words = {word for line in lines if not line.startswith("#") for word in line.split()}
    assert len(set(map(to_simplified, words))) == len(words)


@pytest.mark.parametrize("text", ["里長 選舉", "臺灣 皇后區", "范仲淹 岳陽樓"])
def test_traditional_text_is_not_converted_again(text):
    assert to_traditional(text) == text


def test_folding_sees_through_width_case_and_variant_characters():
    assert fold("ＧＰＴ－４ 看著裡面") == fold("gpt-4 看着里面")


def test_invisible_characters_go_and_emoji_stay():
    emoji = "👩\u200d💻🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    assert visible(f"台\u202e灣\U000e0041\0\u200b\n{emoji}") == f"台灣\n{emoji}"


def test_cutting_a_text_into_words_once_gives_the_same_terms():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices([*"ab1 +#_-.é“軟體の한\u2028\x1c", "running ", "C++"], k=12))
        folded = fold(text)
        assert words_in(folded) == spaced(folded).split()
        assert sorted(terms_from(words_in(folded), folded)) == sorted(terms_of(text))
