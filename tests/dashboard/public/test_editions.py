"""The guide and the reference are whole and current in Chinese. docs/contributing/translating.md says how."""

import re

import pytest
from django.conf import settings
from django.utils import translation

from dashboard.public import editions, manual
from dashboard.public.reference import operations
from kaiwu.first_run import manual_files
from tests.support import translated
from tests.support.browser import Visitor

pytestmark = pytest.mark.usefixtures("pages")

ERROR_CODES = re.compile(r"[a-z_]+(, [a-z_]+)*")


@pytest.mark.parametrize("slug", manual.pages())
def test_the_chinese_page_follows_the_english(slug):
    english, chinese = f"docs/guide/{slug}.md", f"docs/guide/zh-Hant/{slug}.md"
    then = f"then run `make translated PAGES={slug}`"
    followed = translated.recorded().get(slug)
    assert followed, f"Write {chinese}, {then}."
    assert followed == translated.blob_id(slug), (
        f"{english} has changed: see `git diff {followed[:12]} {english}`. Change {chinese} to match, {then}."
    )
    assert translated.differences(slug, "zh-Hant") == [], f"Make {chinese} agree with {english}."
    assert translated.differences(slug, "zh-Hans") == [], "Run `make install`, which derives zh-Hans."


def test_no_chinese_page_outlives_its_english():
    assert {page.stem for page in editions.folder("zh-hant").glob("*.md")} <= set(manual.pages())


def test_a_lost_fact_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(translated, "GUIDE", tmp_path)
    (tmp_path / "zh-Hant").mkdir()
    (tmp_path / "a.md").write_text("# A\n\n- Up to 20 `urls`: [see](b.md#c).\n\n```\nx\n```\n")
    (tmp_path / "zh-Hant/a.md").write_text("## 甲\n\n最多 30 個 `url`：[見](b.md)。\n\n```\ny\n```\n")
    found = "\n".join(translated.differences("a", "zh-Hant"))
    lost = ["number: 20", "code: urls", "link: b.md#c", "code block: x", "headings: h1", "a list's item"]
    assert [fact for fact in lost if fact not in found] == []


def descriptions(fields):
    return [text for field in fields for text in (field.description, *descriptions(field.children))]


def texts_of_the_reference():
    texts = set()
    for each in operations().values():
        texts |= {each.tag, each.summary, each.spec.get("description", "")}
        texts |= {text for _, text in each.errors if not ERROR_CODES.fullmatch(text)}
        texts |= set(descriptions(each.parameters + each.body + each.reply))
    return texts - {"", "MCP"}


@pytest.mark.parametrize("language", editions.CHINESE_FOLDERS)
def test_every_text_of_the_reference_is_translated(language):
    texts, path = texts_of_the_reference(), "docs/guide/zh-Hant/reference.toml"
    with translation.override(language):
        assert [text for text in texts if editions.translated(text) == text] == [], f"Add these to {path}."
    assert set(editions.reference_texts(language)) - texts == set(), f"Remove these from {path}."


@pytest.mark.parametrize(
    ("language", "title", "summary"),
    [("zh-Hant", "文件集與中繼資料", "查詢組織的餘額"), ("zh-Hans", "文档集与元数据", "查询组织的余额")],
)
def test_a_chinese_reader_gets_their_own_script(language, title, summary):
    reader = Visitor(language)
    [article] = reader.open("/developers/collections").page.xpath("//article")
    assert (article.findtext("h1"), article.get("lang")) == (title, language.lower())
    [source] = reader.page.xpath("//a[contains(@href, 'collections.md')]/@href")
    assert reader.client.get(source).text.startswith(f"# {title}\n")
    assert summary in reader.open("/developers/reference").text
    [path] = reader.page.xpath(f"//article//a[contains(., '{summary}')]/@href")
    assert reader.open(path).page.xpath("//h1/text()") == [summary]


@pytest.mark.parametrize("path", ["/llms-full.txt", "/openapi.json", "/developers/search.md"])
def test_what_agents_read_stays_english(kaiwu, path):
    english, chinese = (
        kaiwu.anonymous.get(path, headers={"Accept-Language": each}) for each in ("en", "zh-TW")
    )
    assert chinese.text == english.text


def test_the_simplified_guide_has_mainland_words_and_keeps_its_examples():
    pages = manual.pages("zh-hans")
    assert "该组织的密钥" in pages["teams"].markdown
    assert "搜索 `軟體 工程師` 时" in pages["search"].markdown
    assert "“請輸入驗證碼”" in pages["extract"].markdown
    assert "以表格列出" in pages["research"].markdown
    assert "会说明文档已移动" in pages["versions"].markdown
    assert "基础 URL 与密钥" in pages["clients"].markdown


def test_the_guides_commands_need_only_the_key_that_its_first_page_sets():
    commands = "".join(
        re.findall(r"```sh\n.*?```", "".join(each.markdown for each in manual.pages().values()), re.S)
    )
    assert set(re.findall(r"\$(\w+)", commands)) == {"KAIWU_API_KEY", "ID"}  # ID comes from an earlier reply.


def test_only_the_english_guide_is_added_to_knowledge():
    names = {str(page.relative_to(settings.ASSETS_DIR)) for page in manual_files()}
    assert {name for name in names if name.endswith("/search.md")} == {"docs/guide/search.md"}
