"""This module decides what the entailment model may be asked about a statement and a passage.

The model notices a changed word, but seldom an added one: it takes 台北的外籍人口 for 台北的人口. So each word of the
passage gets a letter, and the passage is refused if the letters show that it speaks of something else.

    n  noun    p  name    f  figure    d  clashing date    x  stray character    v  other word    _  filler
    Capitals are the statement's own words. In "X的導演是Y", H is the attribute 導演 and A is the value Y.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from retrieval.bm25 import is_stop_word
from retrieval.judge import cues
from retrieval.judge.clauses import MARK, Clause
from retrieval.judge.figures import Agreement, compare
from retrieval.judge.quoting import drops_date, excludes, stands_alone

# The probabilities were chosen on the first two thirds of the benchmark's sets.
_ENTAILED = 0.98
_ENTAILED_FROM_AFAR = 0.996  # For a value that is not beside its attribute, which the model often overlooks.
_LONGEST_PAIR = 1400  # Bytes, which is about as much as the model reads.
_ANSWERED = re.compile(r"([^,;]{3,80}(?:\?|[^ -~](?= )| (?=[^ -~]))) *([^,;?]{1,40}?)[.。]?")
_EQUATED = re.compile(r"(.*)(?:是|为| is | was )([^,;]{1,20}?)[.。]?")
_ASKING = re.compile(
    r"什么时候|何时|什么|多少|几(?!何|内亚)|哪[个位家部里儿些]?|谁|^(?:who|what|which)\b(?! d[io])"
)
_PIECE = re.compile(rf"{MARK}|《[^《》]*》|[a-z\d]+[+^]*|^[/:]$|[^\W\x00-\x7f]+")
_FILLERS = [*"是为有被将市省县队年", "时间", "地点", "电影", "时任", "现任", "many", "much"]
_JOINING = dict.fromkeys(_FILLERS, "_") | {"的": "'", "s": "'", "和": "+", "与": "+", "常": "x", "在": "@"}
_WHERE = re.compile("@(?:[p+]+(?=H))?")  # 台灣 does not narrow the attribute in 在台灣上映.
_BESIDE = re.compile(r"H[^,nf]*A|A[^,nf]*H|^(?!.*H).*(?:[B-Z][_'v]*A|A[_'vx]*[B-Z]|,_A+v)|^[^A]*$")
_ANOTHER_THING = re.compile(
    r"[npx]'?H|H'[npv]|Hn(?!A)|x[PAX]|[PA]x|PnN|[FA]pf"  # The attribute is narrowed, or a name or figure is longer.
    r"|[NPA]_?'[npxv]|[PA]\+p|[npx]N,.*H"  # It is a thing that they own, one of a pair, or another of the kind.
    r"|.,(?:[nx]?p|[nx][nN])[^A-Z]*[A-Z]|d|^,F,[^A-Z]*,"  # A clause turns to another subject or time.
)
_LONGER_IN_ENGLISH = re.compile("[A-Z]p|A_?n")


def hypotheses(claim: Clause, passage: Clause) -> Iterator[tuple[Agreement, str, float]]:
    """Yield the statement, or its form with a rival figure, with what it shows and the probability that it needs."""
    if len((claim.text + passage.text).encode()) > _LONGEST_PAIR:
        return
    missing = [own for own in claim.figures if all(compare(own, it) != "same" for it in passage.figures)]
    rivals = [it for it in passage.figures if len(missing) == 1 and excludes(missing[0], it, claim.text)]
    for rival in rivals if missing else [None]:
        changed = Clause(claim.text, [rival if rival and own in missing else own for own in claim.known])
        if needed := min(_needed(changed, passage, exactly=bool(rival)), default=None):
            yield "clash" if rival else "same", Clause(_declared(claim.text), changed.known).written, needed


def _declared(text: str) -> str:
    """Put an answer into its question, since the model knows only statements."""
    if not (parts := _ANSWERED.fullmatch(text)):
        return text
    filled, count = _ASKING.subn(lambda _: parts[2], parts[1].strip("? 吗呢"), count=1)
    return filled if count else f"{filled}{': ' if filled.isascii() else '是'}{parts[2]}"


def _needed(claim: Clause, passage: Clause, *, exactly: bool) -> Iterator[float]:
    """Yield a probability for each run of clauses that has the statement's words and nothing to change their sense."""
    own = _own_words(claim)
    words = [(at, *word) for at, part in enumerate(passage.parts) for word in _aligned(part, claim, own)]
    shared = {word for _at, word, letter in words if letter.isupper()}
    needed = {word for at, word in enumerate(own) if exactly or not at or own[word] in "PA"}
    if not shared or not needed <= shared or len(own.keys() - shared) * 2 > len(own):
        return
    latest: dict[str, int] = {}
    for last, word in ((at, word) for at, word, letter in words if letter.isupper()):
        latest[word] = last
        first = min(latest.values())
        before, run, after = passage.parts[:first], passage.parts[first : last + 1], passage.parts[last + 1 :]
        shape = _WHERE.sub("_", "".join(letter for at, _word, letter in words if first <= at <= last))
        is_another = _ANOTHER_THING.search(shape) or (
            claim.text.isascii() and _LONGER_IN_ENGLISH.search(shape)
        )
        is_whole = len(latest) == len(shared) and not (exactly and (before or "¬" in claim.tokens))
        if (
            is_whole
            and not is_another
            and stands_alone(before, run, after)
            and not (drops_date([claim], run) or _is_turned(claim.text, run, own))
        ):
            yield _ENTAILED if _BESIDE.search(shape) else _ENTAILED_FROM_AFAR


def _is_turned(claim: str, run: list[Clause], own: dict[str, str]) -> bool:
    """Tell whether the run adds a doubt or a limit, or differs in tense, in voice or in who owns what."""
    text = ",".join(part.text for part in run)
    added = (it[0] for part in run for rule in (cues.DOUBT, cues.LIMITS) for it in rule.finditer(part.text))
    owned = (f"{a}的{b}" for a in own for b in own if f"{a}的{b}" in text and f"的{b}" in claim)
    openers = {
        min(own, key=lambda word: f"{each}{word}".find(word), default="") for each in (text, _declared(claim))
    }
    # The statement's 跨欄冠軍 is the run's 跨欄亞軍, although 冠軍 is in another clause.
    compounds = [
        (a, b) for a, b in pairwise(own) if a + b in claim and own[b] == "N" and a in text and b in text
    ]
    return (
        any(words not in claim for words in (*added, *owned))
        or any(all(a not in it.text or b not in it.text for it in run) for a, b in compounds)
        or (len(openers) == 1 and bool(cues.PASSIVE.search(text)) != bool(cues.PASSIVE.search(claim)))
        or (" is " in claim and " was " in text and " is " not in text)
    )


def _own_words(claim: Clause) -> dict[str, str]:
    parts = _ANSWERED.fullmatch(claim.text) or _EQUATED.fullmatch(claim.text)
    topic, value = parts.groups() if parts else (claim.text, "")
    spaced = _ASKING.sub(" ", topic.replace("日期", " "))
    own = {word: letter.upper() for word, letter in _lettered(spaced) if letter in "npvx"}
    own |= {word: "H" for word in list(own)[1:][-1:] if (value or claim.figures) and own[word] != "P"}
    is_answer = parts and parts.re is _ANSWERED
    return own | {
        word: "A" if is_answer or it in "px" or word.isascii() else "N"
        for word, it in _lettered(value)
        if it in "npvx"
    }


def _aligned(part: Clause, claim: Clause, own: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The statement's words are cut out first, so that one within a longer name leaves a stray character."""
    longer = [
        word for word, it in _lettered(part.text) if it == "p" and word.endswith(tuple(own)) and word[3:]
    ]
    forms = (
        rf"(?<![a-z]){re.escape(it)}(?![a-z+^])" if it.isascii() else re.escape(it)
        for it in sorted([*own, *longer], key=len, reverse=True)
    )
    yield ",", ","
    for piece in re.split(f"({'|'.join([*forms, '《[^《》]*》', MARK])})", part.text):
        agreements = {
            it: compare(it, other) for it in claim.figures for other in Clause(piece, part.known).figures
        }
        if same := [it for it in agreements if agreements[it] == "same"]:
            is_value = same[-1] is claim.figures[-1] and (
                not same[-1].date or re.search(f"{MARK}.?$", claim.text)
            )
            yield from ((it.spelling, "A" if is_value else "F") for it in same)
        elif any(it.date and agreements[it] == "clash" for it in agreements):
            yield piece, "d"
        else:
            yield from [(piece, own[piece])] if piece in own else _lettered(piece)


def _lettered(text: str) -> Iterator[tuple[str, str]]:
    import rjieba  # Its dictionary takes 45 MB, which a server that checks no paraphrase need not pay.

    for piece in _PIECE.findall(text):
        if re.match(f"[ -~《]|{MARK}", piece):
            letter = (
                "p"
                if re.fullmatch("《.*|..?|.*[+^]|first|second|third|.*th", piece)
                else "v"
                if piece[-2:] in ("ed", "ly")
                else "n"
            )
            yield (
                piece,
                "f" if re.match(MARK, piece) else _JOINING.get(piece, "_" if is_stop_word(piece) else letter),
            )
            continue
        for word, tag in rjieba.tag(piece):
            letter = "p" if tag[:2] in ("nr", "ns", "nt", "nz") else "n" if tag[0] in "nbj" else "v"
            letter = letter if word[1:] or tag == "v" else "_" if tag[0] in "dq" else "x"
            yield word, _JOINING.get(word, "_" if tag[0] in "pcury" else letter)
