"""One small web for every format: a dated page that can be read, and an undated one that cannot."""

from datetime import UTC, datetime, timedelta

from tests.support.engines import hit
from tests.support.web import article

QUERY = "oolong tea"
FACT = "Oolong tea grows above a thousand metres in Taiwan."
PUBLISHED = (datetime.now(UTC) - timedelta(20)).date().isoformat()


def plant(engine, site):
    """Returns the address of the page that can be read."""
    html = article(
        "Oolong tea", FACT, "Pickers climb to the gardens before the morning mist has lifted. " * 9
    )
    picture = '<img src="/garden.jpg" alt="A tea garden" width="800" height="600">'
    url = site.page("/tea", html.replace("</h1>", f"</h1>{picture}"))
    engine.results = [
        {**hit(url, "Oolong tea", FACT, published=PUBLISHED), "img_src": site.url("/garden.jpg")},
        hit(site.url("/gone"), "Brewing", "Brew oolong tea with water just off the boil."),
    ]
    return url
