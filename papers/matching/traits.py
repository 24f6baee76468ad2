import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

from papers.matching.titles import Likeness, Title, likeness
from papers.matching.venues import can_be_one_venue
from papers.matching.words import family_name, is_latin, is_respelling, plain_words
from papers.records import Origin

T = TypeVar("T")

ID_SCHEMES = ("doi", "openalex", "pmid", "pmcid", "arxiv")
_AUTHORS_COMPARED = 5
_NUMBER = re.compile(r"[1-9]\d*")
_LONGEST_NUMBERING = 20  # Characters. Some exports put an address where the issue belongs.
_PREPRINT_SERVER = re.compile(r"rxiv|\bcorr\b|\bssrn\b|preprint|research square", re.I)
# What a PDF gives for a title when it has no real one: a file's name, a template's, or a supplement's heading.
_NO_REAL_TITLE = re.compile(
    r"^[!-~]*$|\.(?:docx?|pdf|tex|dvi|indd)$|^(?:microsoft word|untitled|suppl|supporting info|appendix|[补補]充)",
    re.I,
)


class Traits:
    """Each trait of a record is worked out when it is first compared, which for most records is never."""

    def __init__(self, origin: str, values: dict[str, Any], keys: Sequence[str]) -> None:
        self.values, self.keys = values, keys
        self.is_pdf = origin == Origin.PDF

    @cached_property
    def titles(self) -> list[Title]:
        return [Title(self.values[name]) for name in ("title", "translated_title") if name in self.values]

    @cached_property
    def families(self) -> set[str]:
        return {family_name(each["name"]) for each in self.values.get("author", ())[:_AUTHORS_COMPARED]}

    @cached_property
    def name_words(self) -> set[str]:
        """Sources disagree on which part of a name is the family's."""
        authors = self.values.get("author", ())[:_AUTHORS_COMPARED]
        return self.families.union(*(plain_words(each["name"]) for each in authors))

    @cached_property
    def given_names(self) -> list[str]:
        words = plain_words(self.values["author"][0]["name"]) if self.values.get("author") else []
        return words[:-1] if is_latin(words) else []

    @cached_property
    def is_preprint(self) -> bool:
        return "preprint" in self.values.get("type", ()) or bool(_PREPRINT_SERVER.search(self.venue))

    @property
    def venue(self) -> str:
        return str(self.values.get("publication_venue_name_unified", ""))

    def numbering(self, part: str) -> set[str]:
        """Return the numbers of its volume or its issue, or else the words, such as "spring"."""
        text = self.values.get(f"publication_venue_biblio_{part}", "")
        return set(_NUMBER.findall(text) or plain_words(text)) if len(text) <= _LONGEST_NUMBERING else set()

    @cached_property
    def first_page(self) -> str:
        found = _NUMBER.search(self.values.get("publication_venue_biblio_pages", ""))
        return found[0] if found else ""

    def ids(self, scheme: str) -> set[str]:
        return {key for key in self.keys if key.startswith(f"{scheme}:")}


Group = Sequence[Traits]


def ids_disagree(one: Group, other: Group, schemes: Iterable[str]) -> bool:
    for scheme in schemes:
        ours, theirs = ({key for each in group for key in each.ids(scheme)} for group in (one, other))
        if ours and theirs and ours.isdisjoint(theirs):
            return True
    return False


def likeness_under_an_id(one: Traits, other: Traits) -> Likeness:
    """Compare two records that share an id. The less their titles say, the more the rest must agree."""
    found = max((likeness(*pair) for pair in product(one.titles, other.titles)), default=Likeness.UNKNOWN)
    if found < Likeness.UNKNOWN and _title_is_a_guess(one, other):
        found = Likeness.UNKNOWN
    if found < Likeness.SAME and _are_parts_of_a_book(one, other):
        found = min(found, Likeness.REWORDED)
    pages = {one.first_page, other.first_page}
    doubts = (
        ids_disagree([one], [other], ["pmid"])
        + _have_other_authors(one, other)
        + (len(pages - {"", "1"}) == 2)  # An article that is online first begins at page 1.
    )
    if doubts > (1 if found is Likeness.SAME else 0):
        return Likeness.DIFFERENT
    if found is not Likeness.REWORDED:
        return found
    is_in_one_place = len(pages) == 1 and one.first_page and one.families & other.families
    # A book's or a supplement's DOI is given to its parts, but these ids never are.
    has_own_id = any(one.ids(scheme) & other.ids(scheme) for scheme in ID_SCHEMES[1:])
    is_retitled = has_own_id or one.is_preprint or other.is_preprint
    return Likeness.UNKNOWN if is_in_one_place or is_retitled else Likeness.DIFFERENT


def _are_parts_of_a_book(one: Traits, other: Traits) -> bool:
    """Chapters so often carry their book's DOI that any difference between their titles counts."""
    kinds = [{"book", "book-chapter"}.intersection(each.values.get("type", ())) for each in (one, other)]
    return all([*kinds, one.titles, other.titles]) and "book-chapter" in kinds[0] | kinds[1]


def _title_is_a_guess(one: Traits, other: Traits) -> bool:
    """A PDF's title is read off its first page, so it cannot contradict a catalogue's."""
    pdfs = [each for each in (one, other) if each.is_pdf]
    return len(pdfs) == 1 or any(_NO_REAL_TITLE.search(each.values["title"]) for each in pdfs)


def _have_other_authors(one: Traits, other: Traits) -> bool:
    if not (one.families and other.families):
        return False
    if is_latin(sorted(one.families)) != is_latin(sorted(other.families)):
        return False
    return one.families.isdisjoint(other.name_words) and other.families.isdisjoint(one.name_words)


def conflict_under_a_title(one: Group, other: Group) -> bool:
    """Compare two groups that share title, year and the first author's family name."""
    if ids_disagree(one, other, ID_SCHEMES):
        return True
    if not all(_can_be_one_person(a.given_names, b.given_names) for a, b in product(one, other)):
        return True
    # A preprint has no place in the journal that later printed it.
    one, other = ([each for each in group if not each.is_preprint] for group in (one, other))

    def none_agree(trait: Callable[[Traits], T], agree: Callable[[T, T], bool]) -> bool:
        ours, theirs = (list(filter(None, map(trait, group))) for group in (one, other))
        return bool(ours and theirs) and not any(agree(*pair) for pair in product(ours, theirs))

    return (
        none_agree(lambda each: each.first_page, str.__eq__)
        or none_agree(lambda each: each.numbering("volume"), _can_be_one_number)
        or none_agree(lambda each: each.numbering("issue"), _can_be_one_number)
        or none_agree(_date_of_issue, lambda a, b: a == b or len(a) != len(b))
        or (none_agree(lambda each: each.venue, can_be_one_venue) and _issns(one).isdisjoint(_issns(other)))
    )


def _can_be_one_person(given: list[str], other: list[str]) -> bool:
    """Accept "W." for "Wei", "X. M." for "Xiaoming", and "Robert" for "J. Robert"."""
    if not (given and other) or given[1:] == other or given == other[1:]:
        return True
    short, long = sorted(("".join(given), "".join(other)), key=len)
    return long.startswith(short) or all(
        a.startswith(b) or b.startswith(a) or is_respelling(a, b) for a, b in zip(given, other, strict=False)
    )


def _can_be_one_number(one: set[str], other: set[str]) -> bool:
    return one <= other or other <= one or min(one).isdecimal() != min(other).isdecimal()


def _date_of_issue(record: Traits) -> str:
    """A newspaper's or a magazine's issue goes by its date. An article has one online and another in print."""
    date = record.values.get("publication_published_date", "")
    is_placed = record.numbering("volume") or record.numbering("issue") or any(map(record.ids, ID_SCHEMES))
    return date if len(date) >= len("2024-05") and not is_placed else ""


def _issns(group: Group) -> set[str]:
    return {issn for each in group for issn in each.values.get("publication_venue_issn", ())}
