"""The models take a deputy, a predecessor or the holder of a neighbouring office for the one asked about."""

import re

# Each entry is one office, in folded text. Words that are offices only in some places, such as 主任, are left out.
_LISTED = """省长,市长,县长,区长,镇长,乡长,村长,部长,厅长,局长,处长,科长,司长,署长,台长,馆长,所长,站长,厂长
书记,秘书长,总统,院长|dean,校长|principal|headteacher,总理|首相|prime minister|premier,教练|coach
董事长|董事会主席|chairman|chairwoman|chairperson,总经理|执行长|首席执行官|总裁|ceo|chief executive
财务长|首席财务官|财务总监|cfo|chief financial officer,技术长|首席技术官|cto|chief technology officer
发言人|spokesman|spokeswoman|spokesperson,主编|总编辑|editor-in-chief,mayor,governor,treasurer"""
_OFFICES = re.split("[,\n]", _LISTED)
_OFFICE_OF = {word: office for office in _OFFICES for word in office.split("|")}
_DEPUTY = r"副|\b(?:deputy|vice|assistant|associate|lieutenant)[ -]"
# A short name may stand between 前 and the office, as in 前台北市长.
_FORMER = r"(?<![目日此之提年月天以先当眼面空])前(?![往天来夕日年面后])[^\W\d的和与]{0,4}?|\b(?:former |ex-)(?:\w+ )??"
_HELD = re.compile(
    rf"(?P<former>{_FORMER})?(?P<deputy>{_DEPUTY})?(?<![a-z])(?P<office>{'|'.join(_OFFICES)})(?![a-z])"
)
_ASKS_WHO = re.compile(r"谁|哪一?位|何人|\bwho\b")
_ASKS_OF_PAST = re.compile(r"\d{3}|[前曾]|当时|[时首历]任|第.{1,3}任|\b(?:was|were|former|ex)\b")


def lacks_office(question: str, sentence: str, context: str) -> bool:
    """Say whether the question asks who holds an office, and the text does not speak of it. All are folded."""
    if not (_ASKS_WHO.search(question) and (asked := _offices(question, with_former=True))):
        return False
    with_former = bool(_ASKS_OF_PAST.search(question))
    like_asked = {office for office, _ in asked} & {
        office for office, _ in _offices(sentence, with_former=True)
    }
    # A sentence with the deputy alone is not saved by a neighbour that has the chief.
    return asked.isdisjoint(_offices(sentence if like_asked else context, with_former=with_former))


def _offices(text: str, *, with_former: bool) -> set[tuple[str, bool]]:
    """Return each office in the text, and whether it is its deputy's."""
    found = (held for held in _HELD.finditer(text) if with_former or not held["former"])
    return {(_OFFICE_OF[held["office"]], bool(held["deputy"])) for held in found}
