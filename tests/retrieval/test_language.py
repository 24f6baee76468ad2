import subprocess
import sys

import pytest

from retrieval.language import language_of


@pytest.mark.parametrize(
    ("text", "declared", "expected"),
    [
        ("颱風過後港口重新開放", "en", "zh-Hant"),
        ("台风过后港口重新开放", "zh-TW", "zh-Hans"),
        ("在 Ubuntu 上用 pip install requests 安装这个库", None, "zh-Hans"),
        ("阿嬤の古早味紅茶", None, "zh-Hant"),
        ("今天天文台", "zh_HK", "zh-Hant"),
        ("今天天文台", "en", "zh"),
        ("台風の後、港は再開しました", "zh", "ja"),
        ("東京都庁", "ja-JP", "ja"),
        ("태풍이 지나간 뒤 항구가 다시 열렸다", None, "ko"),
        ("The word 颱風 is how people in Taiwan write typhoon", "zh-TW", "en"),
        ("Le port a rouvert lundi après la tempête, et les bateaux sont partis", "en", "fr"),
        ("Die Regierung hat heute ein neues Gesetz beschlossen", None, "de"),
        ("После шторма порт снова открылся в понедельник утром", None, "ru"),
        ("iPhone 15 Pro Max", None, None),
        ("iPhone 15 Pro Max", "fr-CA", "fr"),
        ("12345", "{{lang}}", None),
        ("", None, None),
    ],
)
def test_the_text_decides_and_the_declaration_breaks_ties(text, declared, expected):
    assert language_of(text, declared) == expected


def test_an_english_abstract_does_not_hide_a_chinese_paper():
    assert language_of("This is the abstract. " * 60 + "颱風過後港口重新開放。" * 400) == "zh-Hant"


def test_chinese_and_plain_english_load_no_model():
    code = (
        "import sys; from retrieval.language import language_of as of;"
        "print(of('天氣預報'), of('How to read the tides'), 'py3langid' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "zh-Hant",
        "en",
        "False",
    ]
