"""Authors' and sources' fields are named as OpenAlex names them."""

from django.utils.translation import gettext_lazy as _

from papers.fields.declaration import OBJECT, OBJECTS, STRINGS, Field, Kind

_SHARED = (
    Field("unique_id", Kind.ID, _("author: or source:, and an id."), default=True),
    Field("id", Kind.ID, _("OpenAlex's id."), default=True, scheme="openalex"),
    Field("display_name", Kind.PHRASE, _("Name."), default=True, searchable=True),
    Field("is_derived", Kind.SHOWN, _("True if it is counted from the works in this corpus."), default=True),
    Field("ids", Kind.SHOWN, _("Its ids elsewhere."), OBJECT),
    Field(
        "works_count", Kind.INTEGER, _("Works anywhere or, if it is derived, in this corpus."), default=True
    ),
    Field("cited_by_count", Kind.INTEGER, _("Citations of those works."), default=True),
    Field("summary_stats", Kind.SHOWN, _("Measures of impact."), OBJECT, default=True),
    Field("summary_stats.h_index", Kind.INTEGER, _("h-index.")),
    Field("summary_stats.i10_index", Kind.INTEGER, _("Works cited ten times or more.")),
    Field("summary_stats.2yr_mean_citedness", Kind.FLOAT, _("Mean citations of the last two years' works.")),
    Field("topics", Kind.NAME, _("Its most frequent topics."), OBJECTS, leaf="display_name"),
    Field("topics.field.display_name", Kind.LABEL, _("The fields of those topics."), STRINGS),
    Field("topics.domain.display_name", Kind.LABEL, _("The domains of those topics."), STRINGS),
    Field("works_api_url", Kind.SHOWN, _("Its works at OpenAlex.")),
    Field("updated_date", Kind.DATE, _("When OpenAlex last changed it.")),
)

AUTHORS = (
    *_SHARED,
    Field("display_name_alternatives", Kind.PHRASE, _("Other names."), STRINGS, searchable=True),
    Field("orcid", Kind.ID, _("Joins to author.orcid in papers."), default=True, scheme="orcid"),
    Field(
        "last_known_institutions", Kind.NAME, _("Institutions."), OBJECTS, default=True, leaf="display_name"
    ),
    Field("last_known_institutions.country_code", Kind.LABEL, _("Their countries."), STRINGS),
    Field("last_known_institutions.type", Kind.LABEL, _("education, healthcare and so on."), STRINGS),
    Field("source_ids", Kind.ID, _("Where they published, if the record says."), STRINGS, scheme="openalex"),
    Field("source_issns", Kind.ID, _("The ISSNs of those sources."), STRINGS),
)

SOURCES = (
    *_SHARED,
    Field("alternate_titles", Kind.PHRASE, _("Other names."), STRINGS, searchable=True),
    Field("abbreviated_title", Kind.PHRASE, _("Abbreviation."), searchable=True),
    Field("issn_l", Kind.ID, _("The linking ISSN."), default=True),
    Field("issn", Kind.ID, _("Joins to publication_venue_issn in papers."), STRINGS, default=True),
    Field("type", Kind.LABEL, _("journal, conference, repository and so on."), default=True),
    Field("country_code", Kind.LABEL, _("Country."), default=True),
    Field("host_organization_name", Kind.NAME, _("Publisher."), default=True),
    Field("homepage_url", Kind.SHOWN, _("Home page.")),
    Field("is_oa", Kind.BOOLEAN, _("Whether all of it is open access."), default=True),
    Field("is_in_doaj", Kind.BOOLEAN, _("Whether the Directory of Open Access Journals lists it.")),
    Field("is_core", Kind.BOOLEAN, _("Whether CWTS counts it as a core source.")),
    Field("oa_works_count", Kind.INTEGER, _("Its open access works.")),
    Field("apc_usd", Kind.INTEGER, _("What it charges to publish an article, in US dollars.")),
)
