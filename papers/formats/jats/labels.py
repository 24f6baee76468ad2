"""This module supplies the headings and numbers that an article leaves to its publisher's site."""

from papers.formats.jats.inline import plain
from papers.formats.jats.tree import Element, attribute, raw_text

# In English, Simplified Chinese and Traditional Chinese.
HEADINGS = {
    **dict.fromkeys(("abstract", "trans-abstract"), ("Abstract", "摘要", "摘要")),
    **dict.fromkeys(("floats-group", "floats-wrap"), ("Figures and tables", "图表", "圖表")),
    "body": ("Main text", "正文", "正文"),
    "ack": ("Acknowledgements", "致谢", "致謝"),
    "ref-list": ("References", "参考文献", "參考文獻"),
    "app": ("Appendix", "附录", "附錄"),
    "glossary": ("Glossary", "术语", "術語"),
    "fn-group": ("Notes", "注释", "註釋"),
}


def usual_heading(section: Element, article_language: str) -> str:
    around = section.getparent()
    is_outermost = (
        around.tag in ("article", "article-meta", "back", "app-group") and around.find("title") is None
    )
    if not is_outermost or section.tag not in HEADINGS:
        return ""
    language = (attribute(section, "lang") or article_language * (section.tag != "trans-abstract")).lower()
    return HEADINGS[section.tag][
        1 + (language[3:7] in ("hant", "tw", "hk")) if language.startswith("zh") else 0
    ]


def closed(label: str) -> str:
    """Without its full stop, Table 1 would run into a caption that opens with a number."""
    return f"{label}." if label[-1:].isdigit() and label.isascii() else label


def labels_in(article: Element) -> dict[str, str]:
    """Return the labels by id. A reference with no label has the number by which the text cites it."""
    pointers = article.xpath(".//xref[@ref-type='bibr']")
    cited = {xref.get("rid"): raw_text(xref).strip("[]") for xref in pointers}
    is_numbered = 2 * sum(not text or (text.isdecimal() and len(text) < 4) for text in cited.values()) > len(
        cited
    )
    numbers = {ref.get("id"): str(n) for n, ref in enumerate(article.iter("ref"), 1)} if is_numbered else {}
    numbers |= {key: text for key, text in cited.items() if key in numbers and text.isdecimal()}
    labels = numbers | {label.getparent().get("id"): plain(label) for label in article.iter("label")}
    return {key: label for key, label in labels.items() if key}
