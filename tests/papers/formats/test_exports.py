import pytest

from papers.records import BadRecord, Origin
from tests.papers.formats.samples import (
    BIBTEX,
    CHINESE,
    CROSSREF,
    CSL,
    MEDLINE,
    NOTE_EXPRESS,
    PUBMED,
    RIS,
    items,
    names,
    values,
)


def test_ris_is_read():
    assert values(RIS) == {
        "title": "Tides of the northern sea",
        "abstract": "High tides.",
        "author": [{"name": "Given A. Family"}, {"name": "B. C. Second"}],
        "keywords": ["ebb", "flow"],
        "doi": "10.1234/abc",
        "pmid": "77",
        "url": "https://doi.org/10.1234/ABC",
        "language": "en",
        "type": ["article"],
        "publication_published_year": 2020,
        "publication_published_date": "2020-02-03",
        "publication_venue_name_unified": "Tides",
        "publication_venue_type": "journal",
        "publication_venue_issn": ["1234-567X"],
        "publication_venue_biblio_volume": "4",
        "publication_venue_biblio_pages": "12-19",
    }


def test_a_number_is_a_pmid_only_where_its_database_says_so():
    assert "pmid" not in values(RIS.replace("Scopus", "Library"))


def test_ris_records_do_not_run_together_and_a_cut_one_is_reported():
    first, empty, last, cut = items(
        "TY  - JOUR\nTI  - A\nTY  - JOUR\nER  -\nTY - BOOK\nBT - B\nER -\nTY  - JOUR\nTI  - C"
    )
    assert (first.values["title"], last.values) == ("A", {"title": "B", "type": ["book"]})
    assert empty == BadRecord("line 3", "it has neither a title nor an id")
    assert cut == BadRecord("line 8", "the file ends inside it")


def test_bibtex_is_read_without_its_latex():
    found = values(BIBTEX)
    assert names(found) == ["Jérôme Müller", "Tides and Ports, Ltd.", "Given van Family"]
    assert (found["title"], found["abstract"]) == ("CO_2 in 50% of tides & α waves", "From $5 to $10, or ~7.")
    assert (found["doi"], found["arxiv_id"]) == ("10.1234/a_b", "2001.00001")
    assert found["publication_venue_name_unified"] == "Journal of the Northern Sea"
    assert (found["publication_published_date"], found["publication_venue_biblio_pages"]) == (
        "2020-02",
        "12-19",
    )


def test_bibtex_keeps_a_subtitle_and_takes_no_day_from_a_span_of_months():
    found = values("@book{k, title={Tides}, subtitle={A Guide}, year=2020, month={3--4}}")
    assert (found["title"], found["publication_published_date"]) == ("Tides: A Guide", "2020-03")


@pytest.mark.parametrize(
    ("typed", "people"),
    [
        ("au  - Smith, J.", ["J. Smith"]),
        ("AU  － 王小明", ["王小明"]),
        ("AU  - Smith, John and Doe, Jane", ["John Smith", "Jane Doe"]),
        ("AU  - Smith, J., Lee, M., & Doe, J.", ["J. Smith", "M. Lee", "J. Doe"]),
        ("AU  - Tides and Ports", ["Tides and Ports"]),
    ],
)
def test_an_author_typed_into_ris_by_hand_is_read(typed, people):
    found = values(f"TY  - JOUR\nTI  - Tides\n{typed}\nER  - ")
    assert (found["title"], names(found)) == ("Tides", people)


def test_a_repeated_key_is_kept_and_an_open_brace_spoils_one_entry():
    a, b, bad, c = items("@book{k, title={A}} @book{k, title={B}}\n@book{k, title={{X}\n@book(k, title={C})")
    assert [record.values["title"] for record in (a, b, c)] == ["A", "B", "C"]
    assert bad.place == "line 2"


def test_bibtex_strings_cannot_grow_without_end():
    doubling = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(60))
    found = items(f'@string{{s0 = "x"}}\n{doubling}@book{{k, title={{A}}}}')
    assert "more than 10,000 characters" in found[0].cause
    assert found[-1].values["title"] == "A"


def test_deeply_nested_latex_is_one_bad_record():
    bad, good = items("@book{k, title={" + "\\emph{" * 2000 + "}" * 2000 + "}}\n@book{k, title={A}}")
    assert ("nested too deeply" in bad.cause, good.values["title"]) == (True, "A")


def test_csl_is_read():
    assert values([CSL]) == {
        "title": "On tides",
        "author": [{"name": "Given van Family"}, {"name": "王小明"}, {"name": "Tides, Ports and Harbours"}],
        "keywords": ["ebb", "flow"],
        "subjects": ["Geology"],
        "doi": "10.1234/abc",
        "pmid": "77",
        "language": "zh",
        "type": ["article"],
        "publication_published_year": 2020,
        "publication_published_date": "2020-02",
        "publication_venue_name_unified": "Proceedings",
        "publication_venue_type": "conference",
        "publication_venue_biblio_volume": "4",
        "publication_venue_biblio_pages": "12-19",
    }


@pytest.mark.parametrize("saved", [CROSSREF, {"message": CROSSREF}, {"message": {"items": [CROSSREF]}}])
def test_crossref_is_read_with_or_without_its_envelope(saved):
    (record,) = items(saved)
    assert (record.origin, record.references) == (Origin.CROSSREF, ("doi:10.1234/cited",))
    assert record.updated == "2024-05-06T07:08:09.000000"
    assert record.values == {
        "title": "Tides: a survey",
        "abstract": "High. Low.",
        "author": [{"name": "Given Family", "orcid": "0000-0002-1825-0097"}],
        "doi": "10.1234/abc",
        "type": ["article"],
        "publication_published_year": 2020,
        "publication_published_date": "2020-02-03",
        "publication_venue_type": "journal",
        "access_license": "cc-by-nc",
        "citation_count": 5,
        "reference_count": 2,
    }


def test_medline_is_read():
    (record,) = items(MEDLINE)
    assert (record.ids, record.updated) == (("doi:10.1234/abc", "pmid:77"), "2024-05-06T00:00:00.000000")
    assert record.values == {
        "title": "Tides of the northern sea",
        "translated_title": "Gezeiten der Nordsee",
        "abstract": "High tides (p < 0.05).",
        "author": [{"name": "Given A Family", "orcid": "0000-0002-1825-0097"}, {"name": "Tides Study Group"}],
        "keywords": ["ebb", "Tidal Waves"],
        "doi": "10.1234/abc",
        "pmid": "77",
        "url": "https://pubmed.ncbi.nlm.nih.gov/77/",
        "language": "de",
        "type": ["review"],
        "publication_published_year": 2020,
        "publication_published_date": "2020-02-03",
        "publication_venue_name_unified": "Tides",
        "publication_venue_type": "journal",
        "publication_venue_issn": ["1234-567X"],
        "publication_venue_biblio_pages": "112-119",
    }


def test_pubmed_is_read_and_a_cited_doi_is_not_taken_for_its_own():
    (record,) = items(PUBMED)
    found = record.values
    assert (record.ids, record.references) == (("pmid:77",), ("pmid:5", "doi:10.1234/cited"))
    assert (found["title"], found["abstract"]) == ("CO2 in the U.S.", "AIM: High. p < 0.05")
    assert names(found) == ["G. A. Family", "Tides Study Group"]
    assert (found["publication_published_date"], record.updated) == ("2020-02", "2024-05-06T00:00:00.000000")


def test_a_chapter_in_pubmed_names_its_book():
    found = values(
        """<PubmedArticleSet><PubmedBookArticle><BookDocument><PMID>9</PMID><Book><BookTitle>Seas</BookTitle>
        <Publisher><PublisherName>Quay</PublisherName></Publisher><PubDate><Year>1993</Year></PubDate>
        <AuthorList Type="editors"><Author><LastName>Editor</LastName></Author></AuthorList></Book>
        <ArticleTitle>Tides</ArticleTitle><AuthorList><Author><LastName>Writer</LastName></Author></AuthorList>
        </BookDocument></PubmedBookArticle></PubmedArticleSet>"""
    )
    assert (found["title"], found["type"], names(found)) == ("Tides", ["book-chapter"], ["Writer"])
    assert (found["publication_venue_name_unified"], found["publication_publisher"]) == ("Seas", "Quay")


@pytest.mark.parametrize("export", CHINESE)
def test_each_of_cnkis_exports_gives_the_same_record(export):
    first, second = items(f"{CHINESE[export]}\n{CHINESE[export]}\nExported in 2021\n")
    assert (first, first.origin) == (second, Origin.CNKI)
    assert first.values == {
        "title": "海洋潮汐的研究方法",
        "abstract": "本文提出一套研究海洋潮汐的方法。",
        "author": [{"name": "王小明"}, {"name": "李四"}],
        "keywords": ["潮汐", "海洋"],
        "type": ["article"],
        "publication_published_year": 2020,
        "publication_published_date": "2020",
        "publication_venue_name_unified": "海洋研究",
        "publication_venue_type": "journal",
        "publication_venue_biblio_pages": "12-19",
    }


def test_wanfang_repeats_tags_and_translates():
    more = "北京万方数据股份有限公司\n{Author}: 张三\n{Translated Title}: Tides\n{Translated Keywords}: tide"
    (record,) = items(NOTE_EXPRESS.replace("CNKI", more))
    assert (record.origin, record.values["translated_title"]) == (Origin.WANFANG, "Tides")
    assert names(record.values) == ["王小明", "李四", "张三"]
    assert record.values["keywords"] == ["潮汐", "海洋", "tide"]


def test_a_thesis_has_a_university_and_no_count_for_pages():
    found = values("SrcDatabase-来源库: 硕士\nTitle-题名: 潮汐\nSource-文献来源: 海洋大学\nPage-页码: 80\n")
    assert found == {"title": "潮汐", "type": ["dissertation"], "publication_publisher": "海洋大学"}


def _updated(key, doi):
    return {**CROSSREF, key: [{"type": "retraction", "DOI": doi}]}


def _commented(kind):
    comments = f'<CommentsCorrectionsList><CommentsCorrections RefType="{kind}"/></CommentsCorrectionsList>'
    return PUBMED.replace("</Article>", f"</Article>{comments}")


@pytest.mark.parametrize(
    "content",
    [
        _updated("updated-by", "10.1234/notice"),
        _updated("update-to", "10.1234/abc"),
        _commented("RetractionIn"),
        PUBMED.replace("Journal Article", "Retracted Publication"),
        MEDLINE + "RIN - Tides. 2021\n",
        MEDLINE + "PT  - Retracted Publication\n",
        RIS.replace("LA  -", "M3  - Article; Retracted Publication\nLA  -"),
        RIS.replace("northern sea", "sea (Retracted article. See vol. 5)"),
        {**CSL, "status": "retracted"},
        "@article{k, title={RETRACTED: Tides}}",
        NOTE_EXPRESS.replace("{Title}: ", "{Title}: 【已撤稿】"),
    ],
)
def test_a_retracted_paper_says_so(content):
    assert values(content)["is_retracted"] is True


@pytest.mark.parametrize(
    "content",
    [
        _updated("update-to", "10.1234/paper"),
        _commented("RetractionOf"),
        MEDLINE + "PT  - Retraction of Publication\nROF - Tides. 2019\n",
        "@article{k, title={Retraction: Tides}}",
        "@article{k, title={Retracted articles in oceanography}}",
        "@article{k, title={Retraction notice to Tides (Retracted article. See vol. 5)}}",
    ],
)
def test_a_notice_or_a_study_of_retractions_is_not_retracted(content):
    assert "is_retracted" not in values(content)
