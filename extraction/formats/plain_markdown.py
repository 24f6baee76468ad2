"""This module turns Markdown into plain text.

Lists keep their markers and tables their bars, since both carry meaning.
"""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

# The parser drops whatever lies deeper, so such a text is left as it is.
_MAX_NESTING = 200
_OPTIONS = {"inline_definitions": True, "maxNesting": _MAX_NESTING}
# Its table rule would drop the cells beyond the header's last, and its HTML rule leave Markdown unread.
_BLOCKS = MarkdownIt("commonmark", _OPTIONS).disable(["inline", "html_block"])
_INLINE = MarkdownIt("commonmark").enable("strikethrough")

_MAY_HAVE_MARKUP = re.compile(r"[\\`*\[<&~]|(?<!\w)_")
_TABLE_RULE = re.compile(r"^(?=.*\|)[ :|-]{3,}(?:\n|$)", re.M)
# Anything else in angle brackets, such as `List<String>`, is the writer's own text.
_TAG_NAMES = "a|abbr|b|code|del|em|font|i|img|ins|kbd|mark|picture|pre|s|small|source|span|strong|u"
_TAG = re.compile(rf"</?(?:{_TAG_NAMES})[\s/>]")
_PARTING_TAG = re.compile(rf"</?(?:br|{'|'.join(block_names)})[\s/>]", re.I)
# CommonMark leaves the stars in `**注意：**請`, which Chinese writers mean as bold.
_CODE_OR_BOLD = re.compile(r"`[^`]*`|\*\*(?![\s*])((?:[^*]|\*(?!\*))+)\*\*")
_CHINESE_EDGE = re.compile(r"\A[「『（《【“]|[：。，；、！？」』）》】”]\Z")
_ADDRESS = re.compile(r"[!-~]*[/.#:][!-~]*")


def plain_text(markdown: str) -> str:
    lines, definitions = markdown.split("\n"), dict[str, Any]()
    written: list[str] = []
    marker, depth, last_end = "", -1, 0
    for token in _BLOCKS.parse(markdown, definitions):
        if token.level >= _MAX_NESTING - 1:
            return markdown
        if token.type.endswith(("list_open", "list_close")):
            depth += token.nesting
        elif token.type == "list_item_open":
            marker = f"{marker or '  ' * depth}{token.info}{token.markup} "
        elif token.type == "list_item_close":
            marker = ""  # It is still set if the item was empty.
        elif token.map and (text := _block_text(token, lines, definitions)):
            written += ["\n" if token.map[0] == last_end else "\n\n", marker, text]
            marker, last_end = "", token.map[1]
    return "".join(written[1:])


def _block_text(token: Token, lines: list[str], definitions: dict[str, Any]) -> str:
    if token.type == "inline":
        return _inline_text(_TABLE_RULE.sub("", token.content), definitions).strip()
    if token.type == "definition" and token.map:
        # A footnote, or a line such as `[注意]: 請勿吸菸`, only looks like a link's definition.
        source = "\n".join(lines[token.map[0] : token.map[1]])
        is_link = _ADDRESS.fullmatch(source.partition("]:")[2].split()[0]) and token.meta["label"][0] != "^"
        return "" if is_link else source
    return token.content.rstrip("\n") or token.info  # Stray backticks make a fence that holds only its label.


def _inline_text(source: str, definitions: dict[str, Any]) -> str:
    if not _MAY_HAVE_MARKUP.search(source):  # Parsing is most of the cost.
        return source
    source = _CODE_OR_BOLD.sub(_without_chinese_bold, source)
    return "".join(_pieces(_INLINE.parseInline(source, definitions)[0].children or []))


def _without_chinese_bold(span: re.Match[str]) -> str:
    return span[1] if span[1] and _CHINESE_EDGE.search(span[1]) else span[0]


def _pieces(tokens: list[Token]) -> Iterator[str]:
    literal_stars: list[str] = []
    before = ""
    for token in tokens:
        if token.nesting > 0:
            # The stars in `2*3*4` are not emphasis, and 234 would be another number.
            is_literal = before.isascii() and before.isalnum() and (token.tag == "em" or before.isdigit())
            literal_stars.append(token.markup if is_literal and "*" in token.markup else "")
            yield literal_stars[-1]
        elif token.nesting < 0:
            yield literal_stars.pop()
        else:
            yield _leaf_text(token)
        before = token.content[-1:]


def _leaf_text(token: Token) -> str:
    if token.type == "image":
        return "".join(_pieces(token.children or []))
    if token.type.endswith("break"):
        return "\n"
    if token.type == "html_inline":
        return (
            " " if _PARTING_TAG.match(token.content) else "" if _TAG.match(token.content) else token.content
        )
    return token.content
