from typing import Any

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from core.api.fields import Anything, Choice, Integer, Objects, RequestSerializer, Text, Texts, invalid
from core.errors import Message, fill
from papers.fields import FIELDS
from papers.fields.declaration import OPERATORS, Field
from papers.records import Collection
from papers.scripts import language_by_script
from papers.search.boosts import Boosts
from papers.search.counting import can_count
from papers.search.filters import MOST_VALUES, Filter, field_named
from papers.search.metadata import MOST_BY_PAGE, MetaRequest, order_by
from retrieval.index.listing import Order

_YEAR = "publication_published_year"
_STRENGTHS = ("NONE", "MILD", "STRONG")
_ALWAYS_SHOWN = ("unique_id", "title", "is_content_accessible")
_CONVENIENCES = {
    "title_contains": ("title", "CONTAINS"),
    "abstract_contains": ("abstract", "CONTAINS"),
    "authors": ("author", "IN"),
    "journals": ("publication_venue_name_unified", "IN"),
    "subjects": ("subjects", "IN"),
    "year_from": (_YEAR, "GTE"),
    "year_to": (_YEAR, "LTE"),
}


class _Prefixed(Choice):
    """The catalog lists operators without their prefix, so they are taken that way too."""

    def __init__(self, prefix: str, names: tuple[str, ...], **options: Any) -> None:
        super().__init__([prefix + name for name in names], **options)
        self._prefix = prefix

    def to_internal_value(self, data: Any) -> Any:
        full = self._prefix + data.upper().removeprefix(self._prefix) if isinstance(data, str) else data
        return super().to_internal_value(full).removeprefix(self._prefix)


class PaperFilterSerializer(RequestSerializer):
    field = Text(required=True, max_length=200, help_text="A name from the catalog.")
    operator = _Prefixed("FILTER_OP_", OPERATORS, help_text="Default FILTER_OP_EQ.")
    value = Anything(
        required=True, help_text="Numbers and booleans may be strings. IN and NIN take one value or a list."
    )


class PaperSortSerializer(RequestSerializer):
    field = Text(required=True, max_length=200, help_text="A sortable name from the catalog.")
    order = _Prefixed("SORT_ORDER_", ("DESC", "ASC"), help_text="Default SORT_ORDER_DESC.")


class PaperFacetSerializer(RequestSerializer):
    field = Text(required=True, max_length=200)
    size = Integer(min_value=1, max_value=50, help_text="Default 10.")


def _words(help_text: str) -> Text:
    return Text(max_length=2000, allow_blank=True, help_text=help_text)


def _names(help_text: str) -> Texts:
    return Texts(each=2000, max_length=MOST_VALUES, help_text=help_text)


class MetaSearchSerializer(RequestSerializer):
    collection = Choice(Collection, help_text=gettext_noop("Default papers."))
    query = Text(
        max_length=4096,
        allow_blank=True,
        help_text=gettext_noop(
            'Keywords, for title, abstract, venue and keywords. Takes AND, OR, NOT, brackets and "phrases".'
        ),
    )
    title_contains = _words(gettext_noop("Words that the title must have."))
    abstract_contains = _words(gettext_noop("Words that the abstract must have."))
    authors = _names(gettext_noop("Any of these: whole names, or family names."))
    journals = _names(gettext_noop("Any of these venues, by whole name."))
    subjects = _names(gettext_noop("Any of these disciplines, such as computer science."))
    year_from = Integer(help_text=gettext_noop("Inclusive."))
    year_to = Integer(help_text=gettext_noop("Inclusive."))
    filters_advanced = Objects(
        PaperFilterSerializer,
        max_length=50,
        help_text=gettext_noop("All must hold. references_unique_id finds the papers that cite one."),
    )
    filters = Objects(PaperFilterSerializer, max_length=50, help_text="The SDK's name for filters_advanced.")
    sort_by_year = Choice(
        ["auto", "desc", "asc", "none"],
        help_text=gettext_noop("Default auto: newest first, unless there is a query or a sort."),
    )
    sort_advanced = Objects(
        PaperSortSerializer, max_length=5, help_text=gettext_noop("With a sort, query only filters.")
    )
    sort = Objects(PaperSortSerializer, max_length=5, help_text="The SDK's name for sort_advanced.")
    freshness_boost = Choice(
        _STRENGTHS, help_text=gettext_noop("Lifts the last ten years (MILD) or three (STRONG).")
    )
    impact_boost = Choice(_STRENGTHS, help_text=gettext_noop("Lifts well-cited papers."))
    language_affinity = Choice(
        _STRENGTHS, help_text=gettext_noop("Lowers papers in another language than the query's.")
    )
    fields = Texts(each=200, max_length=100, help_text=gettext_noop("Those to return."))  # type: ignore[assignment]
    facets = Objects(
        PaperFacetSerializer,
        max_length=10,
        help_text=gettext_noop("Counts the commonest values of all matches."),
    )
    page = Integer(
        min_value=1, help_text=gettext_noop("Default 1. Times page_size, at most 10,000; go on with cursor.")
    )
    page_size = Integer(min_value=1, max_value=50, help_text=gettext_noop("Default 10."))
    cursor = Text(max_length=2000, allow_blank=True, help_text=gettext_noop("The last reply's next_cursor."))


def meta_request(body: Any) -> MetaRequest:
    values = MetaSearchSerializer.parse(body)
    collection, query = Collection(values.get("collection", Collection.PAPERS)), values.get("query", "")
    page, size, cursor = values.get("page", 1), values.get("page_size", 10), values.get("cursor", "")
    if page * size > MOST_BY_PAGE and not cursor:
        raise invalid(
            "page", fill(_("times page_size must be at most %(most)s. Go on with cursor."), most=MOST_BY_PAGE)
        )
    order, warnings = _order(collection, values), list[Message]()
    sorts = (*values.get("sort", ()), *values.get("sort_advanced", ()))
    strengths = (
        values.get(name, "NONE") for name in ("freshness_boost", "impact_boost", "language_affinity")
    )
    boosts = Boosts(*strengths, language=language_by_script(query))  # type: ignore[misc]
    if boosts and (order or not query or collection is not Collection.PAPERS):
        boosts = Boosts()
        warnings.append(_("The boosts were ignored: they need papers, a query and no sort."))
    if boosts and cursor:
        raise invalid("cursor", _("cannot be used with a boost. Use page."))
    asked = values.get("fields") or []
    refused = [field for field in FIELDS[collection].values() if field.is_refused and field.name in asked]
    warnings += [invalid(field.name, field.description).message for field in refused]
    return MetaRequest(
        collection=collection,
        query=query,
        filters=_filters(collection, values),
        order=order,
        boosts=boosts,
        shown=_shown(collection, asked, {field.name for field in refused}),
        facets=tuple(
            (_counted(collection, each["field"]), each.get("size", 10)) for each in values.get("facets", ())
        ),
        page=page,
        page_size=size,
        cursor=cursor,
        warnings=tuple(warnings),
        sorted_by=tuple(each["field"] for each in sorts if each["field"] in FIELDS[collection]),
    )


def _filters(collection: Collection, values: dict[str, Any]) -> tuple[Filter, ...]:
    given = [name for name in _CONVENIENCES if values.get(name) not in (None, "", [])]
    if given and collection is not Collection.PAPERS:
        raise invalid(given[0], _("is for papers only. Use filters_advanced."))
    advanced = (*values.get("filters", ()), *values.get("filters_advanced", ()))
    filters = (
        *(Filter(*_CONVENIENCES[name], values[name]) for name in given),
        *(Filter(each["field"], each.get("operator", "EQ"), each["value"]) for each in advanced),
    )
    return tuple(each for each in filters if not _is_left_blank(each))


def _is_left_blank(given: Filter) -> bool:
    """The SDK turns an empty title_contains or abstract_contains into a filter too."""
    return (
        given[:2] in _CONVENIENCES.values() and given.operator == "CONTAINS" and not str(given.value).strip()
    )


def _order(collection: Collection, values: dict[str, Any]) -> tuple[Order, ...]:
    entries = (*values.get("sort", ()), *values.get("sort_advanced", ()))
    keys = [(each["field"], each.get("order", "DESC")) for each in entries]
    by_year = values.get("sort_by_year", "auto")
    if by_year in ("asc", "desc"):
        keys.insert(0, (_YEAR, by_year.upper()))
    if collection is not Collection.PAPERS:  # The SDK sends its sort by year for these too.
        keys = [key for key in keys if key[0] != _YEAR]
    if by_year == "auto" and not (keys or values.get("query")):
        names = [_YEAR] if collection is Collection.PAPERS else ["cited_by_count", "works_count"]
        keys = [(name, "DESC") for name in names]
    return tuple(order_by(field_named(collection, name), descending=way == "DESC") for name, way in keys)


def _shown(collection: Collection, asked: list[str], refused: set[str]) -> tuple[str, ...]:
    fields = [field_named(collection, name) for name in asked if name not in {"relevance_score", *refused}]
    for field in fields:
        if not field.returned:
            raise invalid(field.name, _("is a filter only."))
    chosen = fields if asked else [field for field in FIELDS[collection].values() if field.default]
    return tuple(dict.fromkeys((*_ALWAYS_SHOWN, *(field.name.partition(".")[0] for field in chosen))))


def _counted(collection: Collection, name: str) -> Field:
    if not can_count(field := field_named(collection, name)):
        raise invalid(field.name, _("cannot be counted."))
    return field
