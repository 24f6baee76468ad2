"""The models take a deputy, a predecessor or the holder of a neighbouring office for the one asked about."""

import re

# Each entry is one office, in folded text. Words that are offices only in some places, such as 主任, are left out.
_LISTED = """省长,市长,县长,区长,镇长,乡长,村长,厅长,局长,处长,科长,司长,署长,台长,馆长,所长,站长,厂长
书记,秘书长,总统,部长|外长|财长|防长,院长|阁揆|dean,校长|principal|head teacher|headteacher
总理|首相|prime minister|premier,教练|coach
董事长|董事会主席|董事局主席|董座|chairman|chairwoman|chairperson|chair
总经理|执行长|首席执行官|总裁|ceo|chief executive
财务长|首席财务官|财务总监|cfo|chief financial officer,技术长|首席技术官|cto|chief technology officer
发言人|spokesman|spokeswoman|spokesperson,主编|总编辑|editor-in-chief,mayor,governor,treasurer"""
_OFFICES = re.split("[,\n]", _LISTED)
_OFFICE_OF = {word: office for office in _OFFICES for word in office.split("|")}
_DEPUTY = r"副|\b(?:deputy|vice|assistant|associate|lieutenant)[ -]"
# A short name may stand between 前 and the office, as in 前台北市长.
_FORMER = (
    r"(?<![目日此之提年月周久天时以先当眼面空选会])前(?![往天来夕日年面后镇金])[^\W\d的和与选任]{0,4}?任?"
    r"|\b(?:former |ex-)(?:\w+ )??"
)
_HELD = rf"(?P<former>{_FORMER})?(?P<deputy>{_DEPUTY})?(?<![a-z])(?P<office>{'|'.join(_OFFICES)})s?(?![a-z])"
_MENTIONED = re.compile(_HELD)
_ASKED = [
    re.compile(rf"{_HELD}(?:现在|目前)?[是为]?(?:谁|哪一?位|何人)\W*$"),
    re.compile(rf"(?:谁|哪一?位)(?:是|[担出接]任|当选).{{0,30}}?{_HELD}\W*$"),
    re.compile(rf"^who(?:'s| is| was) (?:[\w'.-]+ ){{0,6}}?{_HELD}(?: (?:of|at)\b|\W*$)"),
]
_ASKS_OF_PAST = re.compile(r"\d{3}|[前曾]|当时|[时首历]任|第.{1,3}任|\b(?:was|former|ex)\b")


def office_asked(question: str) -> re.Match[str] | None:
    """Find the office whose holder a folded question asks for."""
    return next(filter(None, (form.search(question) for form in _ASKED)), None)


def has_other_office(asked: re.Match[str], sentence: str, context: str) -> bool:
    """Say whether the sentence has only other offices than the one asked about. Both texts are folded."""
    if not (stated := list(_MENTIONED.finditer(sentence))):
        return False
    # A sentence with the deputy alone is not saved by a neighbour that has the chief.
    is_alike = any(_OFFICE_OF[each["office"]] == _OFFICE_OF[asked["office"]] for each in stated)
    return not any(
        _post(each) == _post(asked) and (not each["former"] or _ASKS_OF_PAST.search(asked.string))
        for each in (stated if is_alike else _MENTIONED.finditer(context))
    )


def _post(held: re.Match[str]) -> tuple[str, bool]:
    return _OFFICE_OF[held["office"]], bool(held["deputy"])
