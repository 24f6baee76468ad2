from accounts.models import Organisation
from knowledge.indexing import make_searchable
from tests.support.browser import Visitor
from tests.support.knowledge import save_text


def test_the_backlog_shows_what_waits_for_the_index_and_documents_are_found_by_organisation(database):
    operator, owner = (
        Visitor.signed_in(is_staff=True, is_superuser=True),
        Organisation.objects.create(name="A"),
    )
    for text in ("One document.", "Another document."):
        save_text(owner.pk, text)

    def waiting():
        page = operator.open("/admin/knowledge/backlog/?behind=yes").page
        return page.xpath(f"//tr[th/a='{owner.pk}']/td[@class='field-waiting']/text()")

    assert waiting() == ["2"]
    make_searchable(organisation_id=owner.pk)
    assert waiting() == []
    assert (
        len(
            operator.open(f"/admin/knowledge/document/?q={owner.pk}").page.xpath(
                "//tbody/tr/td[@class='field-size']"
            )
        )
        == 2
    )
