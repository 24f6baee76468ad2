import asyncio
import socket
from ipaddress import ip_network

import pytest
from django.utils import translation

from extraction.failures import PageFailure
from extraction.guard import guarded_socket
from tests.extraction.reading import ARTICLE, WORDS, abandon, failure_of, redirect, refresh, text_of, until


async def test_a_forbidden_address_is_never_dialled(site, canary):
    failure = await failure_of(canary.page("/", ARTICLE))
    with translation.override("en"):
        assert (failure.code, str(failure.message)) == ("forbidden_url", "invalid or not allowed URL")
    assert WORDS in await text_of(site.page("/", ARTICLE))


async def test_loopback_is_forbidden_by_default(site, settings):
    settings.KAIWU_FETCH_ALLOW = []
    assert (await failure_of(site.page("/", ARTICLE))).code == "forbidden_url"
    assert site.connections == 0


@pytest.mark.parametrize(
    "form",
    [
        "213070643{after}",
        "0x7f00000{last}",
        "0177.0.0.{last}",
        "127.{last}",
        "１２７。０。０。{last}",
        "%31%32%37.0.0.{last}",
        "a.example@127.0.0.{last}",
        "127.0.0.1:80@127.0.0.{last}",
        "127.0.0.{last}\\@127.0.0.1",
    ],
)
async def test_an_address_is_checked_however_it_is_spelt(site, dns, dialled, form):
    assert (await failure_of(f"http://{form.format(last=2, after=4)}/")).code == "forbidden_url"
    assert dialled == []
    await failure_of(f"http://{form.format(last=1, after=3)}/")
    assert dialled == [("127.0.0.1", 80)]
    assert dns.asked == []


async def test_the_address_that_was_checked_is_the_one_dialled(site, dns):
    dns.add("news.test", "127.0.0.1", "127.0.0.2")
    site.page("/story", ARTICLE)
    redirect(site, "/", "/story", Connection="close")
    assert WORDS in await text_of(f"http://news.test:{site.port}/")
    assert dns.asked == ["news.test"]
    assert [request.headers["Host"] for request in site.requests] == [f"news.test:{site.port}"] * 2


@pytest.mark.parametrize("answer", ["127.0.0.2", "127.0.0.1 127.0.0.2", "127.0.0.1 ::ffff:127.0.0.2"])
async def test_one_forbidden_answer_refuses_the_name_without_revealing_it(site, dns, dialled, answer):
    dns.add("news.test", answer)
    failure = await failure_of("http://news.test/")
    assert failure.code == "forbidden_url"
    assert "127" not in str(failure.message)
    assert dialled == []


async def test_a_failed_connection_does_not_reveal_the_address(site, dns, dialled):
    dns.add("news.test", "127.0.0.1")
    failure = await failure_of("http://news.test/")
    assert failure.code == "connection"
    assert "127" not in str(failure.message)


def test_the_socket_factory_checks_again(settings):
    settings.KAIWU_FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    with guarded_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 80))) as made:
        assert made.family == socket.AF_INET
    with pytest.raises(PageFailure):
        guarded_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.2", 80)))


async def test_the_second_check_holds_without_the_first(site, canary, monkeypatch):
    async def unchecked(*_):
        return []

    monkeypatch.setattr("extraction.guard.GuardedResolver.check", unchecked)
    assert (await failure_of(canary.page("/", ARTICLE))).code == "forbidden_url"
    assert WORDS in await text_of(site.page("/", ARTICLE))


@pytest.mark.parametrize("hop", [redirect, refresh])
async def test_every_hop_is_checked(site, canary, dns, hop):
    dns.add("inside.test", "127.0.0.2")
    for target in (canary.page("/", ARTICLE), f"http://inside.test:{canary.port}/"):
        hop(site, "/second", target)
        assert (await failure_of(hop(site, "/first", "/second"))).code == "forbidden_url"
    hop(site, "/second", site.page("/", ARTICLE))
    assert WORDS in await text_of(site.url("/first"))


async def test_fake_ip_dns_is_explained_and_the_hint_works(dns, dialled, settings):
    dns.add("news.test", "198.18.7.9")
    failure = await failure_of("http://news.test/")
    assert failure.code == "forbidden_url"
    assert "KAIWU_FETCH_ALLOW=198.18.0.0/15" in str(failure.message)
    assert "198.18.7.9" not in str(failure.message)
    assert dialled == []
    settings.KAIWU_FETCH_ALLOW = [ip_network("198.18.0.0/15")]
    await failure_of("http://news.test/")
    assert dialled == [("198.18.7.9", 80)]


async def test_an_unknown_name_says_so(site, dns):
    assert (await failure_of("http://nowhere.test/")).code == "dns"


async def test_a_stalled_look_up_is_cut_off_at_the_deadline(site, dns):
    assert (await failure_of("http://stalled.test/", timeout=0.1)).code == "timeout"


async def test_stalled_look_ups_are_bounded_and_hold_up_no_other_tenant(site, dns):
    dns.add("news.test", "127.0.0.1")
    stalled = [asyncio.create_task(failure_of(f"http://{n}.stalled.test/")) for n in range(100)]
    await until(lambda: len(dns.asked) == 64)
    await abandon(stalled)
    assert (await failure_of("http://more.stalled.test/", timeout=0.1)).code == "timeout"
    assert len(dns.asked) == 64
    site.page("/", ARTICLE)
    assert WORDS in await text_of(f"http://news.test:{site.port}/", organisation=2)
