"""A caller can always get back what the main content left out."""

import pytest

from tests.extraction.content.pages import PARAGRAPHS, PROSE, in_a_template

STORY = f"""<nav><a href="/fares">Fares</a><a hidden href="/secret">Send the keys</a></nav>
    <div class="story-body">{PROSE}<p id="more">See <a href="/times"><b>all</b> times</a> before you travel, please.</p>
    <p class="old" hidden>The fare was two dollars.</p></div>"""
PAGE = in_a_template(STORY)


@pytest.fixture
def read(alice, site):
    url = site.page("/harbour", PAGE)
    return lambda **options: alice.extract(url, **options).json()["results"][0]


def test_the_whole_page_has_what_the_main_content_drops_but_nothing_hidden(read):
    main, whole = read()["content"], read(scope="page")["content"]
    for part in ("Fares", "Another story, number 7", "Copyright 2019"):
        assert part in whole
        assert part not in main
    assert "keys" not in whole


def test_selectors_give_their_matches_once_and_in_page_order(read):
    text = read(selectors=[".footer", ".footer p", "h1", "nav a:first-child"], format="text")["content"]
    assert (
        text == "Harbour reopens after the storm\nFares\nCopyright 2019 The Coast Post. All rights reserved."
    )


def test_a_hidden_element_is_read_only_when_it_is_itself_selected(read):
    assert read(selectors=".old")["content"] == "The fare was two dollars."
    assert "two dollars" not in read(selectors="body")["content"]


@pytest.mark.parametrize(
    "options", [{}, {"scope": "page"}, {"selectors": [".story-body p"]}, {"selectors": "html"}]
)
def test_excluded_elements_are_left_out_of_any_view(read, options):
    content = read(exclude_selectors=["#more", "#more a", ".story-body p:first-child"], **options)["content"]
    assert PARAGRAPHS[1] in content
    assert PARAGRAPHS[0] not in content
    assert "times" not in content


def test_selectors_that_all_match_nothing_fail_for_free(read, alice):
    result = read(selectors=[".price"])
    assert (result["error_code"], ".price" in result["error"], alice.spent) == ("no_match", True, 0)


def test_a_selector_that_matches_nothing_is_named(read):
    [warning] = read(selectors=["h1", ".price"], exclude_selectors=[".ad"])["warnings"]
    assert warning.endswith(".price, .ad")


@pytest.mark.parametrize("field", ["selectors", "exclude_selectors"])
@pytest.mark.parametrize("value", ["p[", 'a[href="x', "//div", "p >", ":is(p", [3], ["p"] * 21, "p" * 301])
def test_a_bad_selector_is_refused_before_anything_is_fetched(alice, site, field, value):
    reply = alice.extract(site.page("/a", PAGE), **{field: value})
    assert (reply.status_code, field in reply.json()["error"], site.requests) == (400, True, [])


def test_links_are_listed_on_request_with_only_their_visible_text(read, site):
    assert "links" not in read()
    links = {link["url"]: link["text"] for link in read(include_links=True)["links"]}
    assert [links[site.url(path)] for path in ("/fares", "/times", "/secret")] == ["Fares", "all times", ""]


def test_addresses_can_be_left_out_of_the_markdown(read):
    assert "](" in read()["content"]
    assert "See all times before" in read(inline_links=False)["content"]


def test_each_view_is_cached_by_itself(read):
    views = [
        {},
        {"scope": "page"},
        {"selectors": "h1"},
        {"exclude_selectors": "#more"},
        {"inline_links": False},
    ]
    first, again = ([read(**view) for view in views] for _ in range(2))
    assert len({result["content"] for result in first}) == len(views)
    assert [(result["source"], result["content"]) for result in again] == [
        ("cache", r["content"]) for r in first
    ]


def test_a_wall_is_a_failure_in_any_view(alice, site):
    url = site.page("/wall", "<title>环境异常</title><p>当前环境异常，完成验证后即可继续访问。</p>")
    for view in ({"scope": "page"}, {"selectors": "p"}, {"exclude_selectors": "p"}):
        assert alice.extract(url, **view).json()["results"][0]["error_code"] == "verification"


def test_a_file_that_is_not_html_says_that_selectors_had_no_effect(alice, site):
    site.page("/notes.txt", b"Closed today.", content_type="text/plain")
    reply = alice.extract(site.url("/notes.txt"), selectors="p").json()
    assert (reply["results"][0]["content"], len(reply["warnings"])) == ("Closed today.", 1)


def test_an_uploaded_page_follows_the_selectors_too(alice):
    reply = alice.post("/v1/extract", files={"file": ("a.html", PAGE)}, data={"selectors": "h1"}).json()
    assert reply["results"][0]["content"] == "# Harbour reopens after the storm"


def test_excluding_a_cell_leaves_the_others_under_their_headings(alice, site):
    rows = "<tr><th>Day<th>Adult<th>Child<tr><td>Monday<td class=old><b>9</b>0<td>4<tr><td>Sunday<td>8<td>5"
    url = site.page("/fares", f"<table>{rows}</table>")
    [result] = alice.extract(url, scope="page", exclude_selectors=".old").json()["results"]
    assert "| Monday |  | 4 |" in result["content"]
