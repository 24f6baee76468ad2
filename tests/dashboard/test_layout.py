import pytest

from tests.support.browser import Visitor

pytestmark = pytest.mark.usefixtures("pages")


def test_the_navigation_marks_the_section_that_is_open():
    page = Visitor.signed_in().open("/dashboard/keys/new").page
    [marked] = page.xpath("//nav[@class='sections']/a[@aria-current]")
    assert marked.text_content().strip() == "API keys"


def test_a_chosen_language_outranks_the_browsers_and_keeps_the_page():
    visitor = Visitor("en").open("/developers").submit("//footer//form", language="zh-hans")
    assert (visitor.path, visitor.page.get("lang")) == ("/developers", "zh-hans")
    assert visitor.open("/").page.get("lang") == "zh-hans"


def test_error_pages_are_the_sites_own(monkeypatch):
    alice = Visitor.signed_in()
    alice.client.raise_request_exception = False
    monkeypatch.setattr("dashboard.public.views.statistics", lambda: 1 / 0)
    for path, status in ("/admin/", 403), ("/nowhere", 404), ("/", 500):
        assert alice.open(path).status == status
        assert "kaiwu.css" in alice.reply.text
    wrong_host = alice.client.get("/", headers={"Host": "other.example.com"})
    assert (wrong_host.status_code, "KAIWU_PUBLIC_URL" in wrong_host.text) == (400, True)


def test_a_static_file_is_served_whole_in_part_or_not_again_and_with_no_warning(kaiwu, settings, recwarn):
    def get(**headers):
        return kaiwu.anonymous.get("/static/favicon.svg", headers=headers)

    whole, stored = get(), (settings.ASSETS_DIR / "static/favicon.svg").read_bytes()
    assert (whole.content, whole.headers["Content-Type"]) == (stored, "image/svg+xml")
    assert get(Range="bytes=2-5").content == stored[2:6]
    assert get(**{"If-None-Match": whole.headers["ETag"]}).status_code == 304
    assert not [warning for warning in recwarn if "iterators" in str(warning.message)]
