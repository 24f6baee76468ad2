import re

from papers.formats import values
from papers.formats.jats.tree import Element, attribute, raw_text

_ATTRIBUTION = re.compile(
    r"(?:creative commons\W+attribution|\bcc[ -]by\b|知[识識]共享\W*署名|創用 ?cc\W*姓名標示)(.{0,90})"
)
_TERMS = {
    "nc": re.compile(r"non\W?commercial|\bnc\b|非商[业業]"),
    "nd": re.compile(r"no\W?deriv|\bnd\b|禁止(?:演绎|改作)"),
    "sa": re.compile(r"share\W?alike|\bsa\b|相同方式"),
}
_END_OF_NAME = re.compile(r"\blicen[cs]e|which|许可|授權")
_ZERO = re.compile(r"\bcc0\b|public domain dedication")
_PUBLIC_DOMAIN = re.compile(r"(?:in|lies in|into) the public domain|^public-domain|public domain declaration")
_OPEN = re.compile(r"\bopen\W?access|开放获取")


def access_of(meta: Element) -> dict[str, str]:
    statements = meta.xpath("permissions/license|license") + meta.xpath(
        "permissions/copyright-statement|copyright-statement"
    )
    name = next(filter(None, map(_licence, statements)), "")
    is_open = name or any(_OPEN.search(_words(statement)) for statement in statements)
    return {"access_license": name, "access_is_oa": "true" if is_open else ""}


def _licence(statement: Element) -> str:
    """What is said first holds for the article. A waiver for its data may follow."""
    addresses = [attribute(statement, "href"), *map(raw_text, statement.findall("license_ref"))]
    links = [attribute(link, "href") for link in statement.iter("ext-link", "uri")]
    words = _words(statement)
    return values.licence(" ".join(addresses)) or licence_in(words) or values.licence(" ".join(links))


def licence_in(prose: str) -> str:
    words = prose.lower()
    linked = values.licence(words)
    if linked.startswith("cc-"):
        return linked
    if found := _ATTRIBUTION.search(words):
        name = _END_OF_NAME.split(found[1])[0]
        return "-".join(["cc-by", *(term for term, said in _TERMS.items() if said.search(name))])
    return linked or (
        "cc0" if _ZERO.search(words) else "public-domain" if _PUBLIC_DOMAIN.search(words) else ""
    )


def _words(statement: Element) -> str:
    return f"{statement.get('license-type', '')} {' '.join(statement.itertext())}".lower().replace("\n", " ")
