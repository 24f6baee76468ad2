"""Syntax highlighters add a language name and line numbers to code. This module recognises both."""

import re

from selectolax.lexbor import LexborNode

from extraction.content.hidden import Attributes
from extraction.content.vocabulary import words

_GUTTERS = words("""gutter hljs-ln-numbers line-number line-numbers-rows lineno linenodiv linenos linenumber ln
    lnt pre-numbering rouge-gutter""")
# Hexo and highlight.js name the language with a bare word.
_LANGUAGE = re.compile(
    r"(?:\blang(?:uage)?-|\bhighlight-(?:source-)?|\bbrush:\s*)([\w+#-]{1,20})"
    r"|(?<!\S)(?:highlight|hljs) ([a-z+#]{1,12})(?=;)",
    re.A,
)
_NO_LANGUAGE = words("default none plain plaintext text undefined notranslate")


def is_gutter(attributes: Attributes) -> bool:
    return not _GUTTERS.isdisjoint((attributes.get("class") or "").split())


def starts_a_line(node: LexborNode) -> bool:
    """Tell whether a `<code>` in a `<pre>` is a new line. Bare ones are lines; those with classes are tokens."""
    before = node.prev
    return before is not None and before.tag == "code" and not (before.attributes or node.attributes)


def language_in(names: list[str]) -> str:
    """Return the language that the nearest of these `class` attributes names."""
    found = _LANGUAGE.search(f"{'; '.join(names)};")
    language = (found[1] or found[2]).lower() if found else ""
    return "" if language in _NO_LANGUAGE else language
