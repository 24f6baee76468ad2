import pytest
from django.utils import timezone

from accounts.models import Role
from knowledge.crawling.models import Crawl
from tests.support.browser import Visitor
from tests.support.console import colleague_of, queries_of
from tests.support.server import eventually
from tests.support.web import article

HOME = "/dashboard/knowledge"


def chain(site, length, delay=0):
    """Each page links to the next, and the last to one that is missing."""
    for number in range(length):
        text = f"Chapter {number} tells how tea was grown, picked and roasted in the hills. " * 6
        title = f"<i>Chapter {number}"
        site.page(
            f"/book/{number}",
            article(title, text).replace("</article>", f'<a href="{number + 1}">On</a>'),
            delay=delay,
        )
    return site.url("/book/0")


def start(visitor, url, **fields):
    return visitor.open(f"{HOME}/crawl").submit(**{"url": url, "include_paths": "^/book/", **fields}).path


def test_a_crawl_saves_its_pages_and_is_paid_for_without_a_key(owner, alice, site, worker):
    page = start(owner, chain(site, 3))
    eventually(lambda: "Completed" in owner.open(page).text, 60)
    assert "Pages read3 / 100 New or changed3 Skipped0 Failed1 Credits spent6" in owner.text
    assert "HTTP 404" in owner.text
    assert "<i>Chapter 2" in owner.text
    assert not owner.page.xpath("//*[@data-under-way]")
    assert alice.spent == 6
    assert "<i>Chapter 1" in owner.open(HOME).text
    assert owner.open(f"{HOME}/crawls").page.xpath(f"//a[starts-with(@href, '{page}')]")


def test_cancelling_ends_a_crawl_and_its_refreshes(owner, site):
    page = start(owner, chain(site, 1), refresh_hours=24)
    assert "Queued" in owner.text
    assert "It was cancelled" in owner.submit().text
    assert Crawl.objects.get(uid=page.split("/")[-1]).refresh_hours is None


def test_a_suspension_stops_a_crawl_that_has_no_key(owner, alice, site, worker):
    crawl = Crawl.objects.get(uid=start(owner, chain(site, 9, delay=0.3)).split("/")[-1])
    alice.organisation.suspended = True
    alice.organisation.save()
    eventually(lambda: Crawl.objects.get(pk=crawl.pk).stop_reason == "organisation_suspended", 60)
    assert owner.open(f"{HOME}/crawls/{crawl.uid}").status == 403


@pytest.mark.parametrize(
    ("change", "reason", "refresh"),
    [("narrowed", "insufficient_scope", 24), ("removed", "invalid_api_key", None)],
)
def test_a_crawl_stops_when_its_member_loses_what_it_began_with(
    owner, alice, site, worker, change, reason, refresh
):
    admin = colleague_of(owner, Role.ADMIN)
    crawl = Crawl.objects.get(uid=start(admin, chain(site, 20, delay=0.3), refresh_hours=24).split("/")[-1])
    member = admin.user.memberships.filter(organisation=alice.organisation)
    member.delete() if change == "removed" else member.update(collections=frozenset(["sales"]))
    eventually(lambda: Crawl.objects.get(pk=crawl.pk).stop_reason == reason, 60)
    assert Crawl.objects.get(pk=crawl.pk).refresh_hours == refresh
    assert "has lost access" in owner.open(f"{HOME}/crawls/{crawl.uid}").text


@pytest.mark.parametrize("fields", [{"url": "javascript:alert(1)"}, {"include_paths": "("}, {"limit": 0}])
def test_bad_input_is_explained_and_starts_nothing(owner, alice, site, fields):
    assert start(owner, **{"url": site.url("/"), **fields}) == f"{HOME}/crawl"
    assert owner.page.xpath("//*[@role='alert' or @class='errorlist']")
    assert not Crawl.objects.filter(organisation_id=alice.organisation.pk).exists()


def test_another_organisation_reaches_no_crawl(owner, site):
    page, bob = start(owner, chain(site, 1)), Visitor.signed_in()
    assert site.url() not in bob.open(f"{HOME}/crawls").text
    assert (bob.open(page).status, bob.post(f"{page}/cancel").status) == (404, 404)
    assert "Queued" in owner.open(page).text


def test_more_crawls_and_pages_take_no_more_queries(owner, site):
    counts = []
    for length in 1, 20:
        page = start(owner, site.url("/book/0"))
        crawl = Crawl.objects.get(uid=page.split("/")[-1])
        for number in range(length):
            crawl.pages.create(
                number=number, status="success", depth=0, size=0, details={"document_id": "doc_1"}
            )
        counts.append([queries_of(owner, path) for path in (page, f"{HOME}/crawls")])
    assert counts[0] == counts[1]


def test_a_changed_site_is_shown_and_a_manager_accepts_it_with_one_click(owner, site, worker):
    page = start(owner, chain(site, 3), refresh_hours=24)
    eventually(lambda: "Completed" in owner.open(page).text, 60)
    site.page("/book/1", "", status=404)
    site.page("/book/2", "<p>This chapter is being rewritten.</p>")
    Crawl.objects.update(due_at=timezone.now())
    worker.sweep()
    eventually(lambda: "has stopped because the site changed" in owner.open(HOME).text, 60)
    assert "Site changed" in owner.open(f"{HOME}/crawls").text

    member = colleague_of(owner, Role.MEMBER).open(page)
    assert "Of 3 saved pages, 1 vanished" in member.text
    assert "It now says: This chapter is being rewritten." in member.text
    assert ("Accept the change" in member.text, member.post(f"{page}/accept").status) == (False, 403)

    owner.open(page).submit("//form[contains(@action, 'accept')]")
    eventually(lambda: "Completed" in owner.open(page).text, 60)
    assert ("Chapter 1" in owner.open(HOME).text, "site changed" in owner.text) == (False, False)


@pytest.mark.parametrize(("name", "typed"), [("url", "javascript:alert(1)"), ("include_paths", "(")])
def test_a_refusal_stands_under_its_field_without_the_apis_name(owner, site, name, typed):
    start(owner, **{"url": site.url("/"), name: typed})
    problem = owner.page.get_element_by_id(f"id_{name}_error").text_content()
    assert (bool(problem), f"{name}:" in owner.text) == (True, False)
