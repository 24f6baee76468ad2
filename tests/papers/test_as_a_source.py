"""`sources: ["papers"]` in `/v1/search`."""

from tests.support.papers import add, paper

CORAL = "Coral reefs bleach in warm water."


def found(scholar, query="coral reefs", **body):
    reply = scholar.client.search(query, sources=["papers"], search_depth="fast", **body).json()
    return [each["title"] for each in reply["results"]], reply.get("notices", [])


def dated(day, number=0):
    return paper(
        day, f"pmid:{day}{number}", year=int(day[:4]), publication_published_date=day, abstract=CORAL
    )


def test_a_paper_dated_by_year_or_month_is_judged_by_all_of_that_time(scholar):
    add(*map(dated, ["2019", "2020", "2020-01", "2020-07", "2020-07-04", "2021"]))
    add(paper("Year", "pmid:1", year=2021, abstract=CORAL), paper("Undated", "pmid:2", abstract=CORAL))
    sure = {"2020-07", "2020-07-04", "2021", "Year"}
    titles, notices = found(scholar, start_date="2020-06-01", undated="drop", max_results=10)
    assert (set(titles), notices) == (sure, [])
    titles, [notice] = found(scholar, start_date="2020-06-01", max_results=10)
    assert (set(titles[:4]), titles[4:], notice[:9]) == (sure, ["2020", "Undated"], "2 results")


def test_papers_that_a_filter_rules_out_do_not_crowd_out_the_rest(scholar):
    weaker = f"{CORAL} " + "Fish swim far away from there. " * 9
    add(
        *(dated("2020-01-05", n) for n in range(80)),
        *(paper(f"Undated {n}", f"pmid:{n}", abstract=CORAL) for n in range(80)),
        paper("July", "pmid:99", year=2020, publication_published_date="2020-07-04", abstract=weaker),
    )
    assert found(scholar, start_date="2020-07-01", end_date="2020-07-31")[0][0] == "July"


def test_an_exact_phrase_is_found_where_other_passages_have_its_words_more_often(scholar):
    scattered = "Reefs of coral lie by reefs with coral sand. " * 20
    add(paper("Has it", "pmid:1", text=f"{scattered}\n\n## Later\n\n{'Fish swim. ' * 60}{CORAL}"))
    add(paper("Lacks it", "pmid:2", abstract=scattered))
    assert found(scholar, exact_match=True)[0] == ["Has it"]


def test_a_claim_is_checked_against_papers(scholar):
    add(paper("Bleaching", "doi:10.1000/reef", abstract=CORAL))
    reply = scholar.client.post("/v1/verify", json={"claim": CORAL, "sources": ["papers"]}).json()
    assert (reply["verdict"], reply["citations"][0]["url"]) == ("supported", "https://doi.org/10.1000/reef")
