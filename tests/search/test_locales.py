import pytest

from search.locales import parse_locale


@pytest.mark.parametrize(
    ("tag", "spellings"),
    [
        (
            "zh-TW",
            [
                "zh-TW",
                "zh_tw",
                " ZH-tw ",
                "zh-Hant",
                "zh-Hant-TW",
                "Taiwan",
                "台灣",
                "Traditional Chinese",
                "繁體中文",
            ],
        ),
        ("zh-CN", ["zh-CN", "zh-Hans", "zh", "China", "简体中文", "zh-SG"]),
        ("zh-HK", ["zh-HK", "Hong Kong", "zh-MO", "香港"]),
        ("en", ["en", "English", "英文"]),
        ("en-GB", ["en_GB", "en-uk", "United Kingdom"]),
        ("ja", ["ja", "jp", "Japanese"]),
    ],
)
def test_a_language_is_understood_however_it_is_spelt(tag, spellings):
    assert {spelling: parse_locale(spelling).tag for spelling in spellings} == dict.fromkeys(spellings, tag)


@pytest.mark.parametrize("spelling", ["klingonese", "zh-XX", "qq", "-", "zh-TW\r\nX: y"])
def test_an_unknown_one_is_not_guessed(spelling):
    assert parse_locale(spelling) is None
