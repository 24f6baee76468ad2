from tests.compat.tea import FACT, QUERY


def test_search_is_a_bare_list_of_the_length_asked_for(alice, page):
    reply = alice.post("/compat/openwebui/search", json={"query": QUERY, "count": 1})
    assert reply.json() == [{"link": page, "title": "Oolong tea", "snippet": FACT}]


def test_the_loader_gives_and_charges_only_what_it_read(alice, page):
    [document] = alice.post("/compat/openwebui/load", json={"urls": [f"{page}/gone", page]}).json()
    assert FACT in document["page_content"]
    assert (document["metadata"]["source"], document["metadata"]["title"], alice.spent) == (
        page,
        "Oolong tea",
        1,
    )
