import pytest

from extraction.document import Image
from tests.extraction.content.pages import PROSE, content_of, in_a_template


def images_in(html):
    return content_of(
        in_a_template(f'<div class="story-body">{PROSE}{html}{PROSE.replace("e ", "e, ")}</div>')
    ).images


@pytest.mark.parametrize(
    ("html", "description"),
    [
        ('<img src="/a.jpg"><img src="/a.jpg">', None),
        ('<p><img src="../a.jpg" alt=" The\u200b  pier "></p>', "The pier"),
        (
            '<figure><div><img src="/a.jpg" alt="x"></div><figcaption>北<b>碼頭</b></figcaption></figure>',
            "北碼頭",
        ),
        ('<div><img src="/a.jpg"><p class="wp-caption-text">The pier</p></div>', "The pier"),
        ('<p><img src="/a.jpg"></p><p style="text-align:center">圖為北碼頭</p>', "圖為北碼頭"),
        ('<img src="data:image/gif;base64,R0lG" data-src="/a.jpg" width="1">', None),
        ('<img src="/grey.gif" data-original="/a.jpg" style="display:none">', None),
        ('<img srcset="/small.jpg 320w,/a.jpg 1024w">', None),
    ],
)
def test_only_the_articles_own_picture_is_listed(html, description):
    assert images_in(html) == (Image("https://example.com/a.jpg", description),)


@pytest.mark.parametrize(
    "html",
    [
        '<img src="/t.gif" width="1" height="1">',
        '<img src="/a.png" class="avatar">',
        '<img src="javascript:x()">',
        '<div hidden><img src="/a.jpg"></div>',
    ],
)
def test_ornaments_and_hidden_pictures_are_not(html):
    assert images_in(html) == ()
