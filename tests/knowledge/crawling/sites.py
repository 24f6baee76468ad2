"""Sites to crawl, and following a crawl as a caller does."""

import hashlib
import time
from urllib.parse import unquote, urlsplit

from django.utils import timezone

from knowledge.crawling.models import Crawl
from tests.support.server import eventually


def html(name, *links, head=""):
    """A page whose text is like no other's."""
    words = hashlib.sha256(name.encode()).hexdigest()
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    text = f"This is the page about {name}, which is known by the mark {words} and by nothing else. " * 3
    return (
        f"<html><head><title>{name}</title>{head}</head><body><nav>{anchors}</nav><p>{text}</p></body></html>"
    )


def put(site, path, *links, head="", **options):
    return site.page(path, html(path, *links, head=head), **options)


def star(site, count, **options):
    """A home page that links to `count` others."""
    others = [f"/p{number}" for number in range(count)]
    for path in others:
        put(site, path, "/", **options)
    return put(site, "/", *others)


def redirect(site, path, target, status=302):
    return site.page(path, "", status=status, headers={"Location": target})


def robots(site, text, **options):
    site.page("/robots.txt", text, content_type="text/plain", **options)


def sitemap(*urls, entry="url"):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    root = "urlset" if entry == "url" else "sitemapindex"
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


def asked(site):
    return [request.path for request in site.requests]


def paths(urls):
    return [unquote(urlsplit(url)._replace(scheme="", netloc="").geturl()) for url in urls]


def start(client, url, **fields):
    reply = client.post("/v1/crawl", json={"url": url, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["id"]


def status(client, crawl_id):
    return client.get(f"/v1/crawl/{crawl_id}", params={"limit": 1}).json()


def ended(client, crawl_id, *, run=1, seconds=30):
    """Its last status, with every result."""
    deadline = time.monotonic() + seconds
    while not ((now := status(client, crawl_id))["finished_at"] and now["run"] == run):
        assert time.monotonic() < deadline, now
        time.sleep(0.04)
    results, cursor = [], "1"
    while cursor:
        reply = client.get(f"/v1/crawl/{crawl_id}", params={"cursor": cursor}).json()
        results, cursor = results + reply["results"], reply["next_cursor"]
    return {**reply, "results": results}


def crawl(client, url, **fields):
    return ended(client, start(client, url, **fields))


def delivered(reply):
    return paths(result["url"] for result in reply["results"] if result["status"] == "success")


def left_out(reply):
    failures = [result for result in reply["results"] if result["status"] != "success"]
    return {paths([failure["url"]])[0]: failure["error_code"] for failure in failures}


def run_again(client, worker, crawl_id):
    """Brings a repeating crawl's next run forward, and waits for it."""
    run = status(client, crawl_id)["run"]
    Crawl.objects.filter(uid=crawl_id).update(due_at=timezone.now())

    def has_begun():
        worker.sweep()
        return status(client, crawl_id)["run"] > run

    eventually(has_begun)
    return ended(client, crawl_id, run=run + 1)
