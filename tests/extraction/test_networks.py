from ipaddress import ip_address, ip_network

import pytest

from extraction.networks import is_public, may_dial

# The public address below, the first and last of the range, and the public address above.
EDGES = """
- 0.0.0.0 0.255.255.255 1.0.0.0
9.255.255.255 10.0.0.0 10.255.255.255 11.0.0.0
100.63.255.255 100.64.0.0 100.127.255.255 100.128.0.0
126.255.255.255 127.0.0.0 127.255.255.255 128.0.0.0
168.63.129.15 168.63.129.16 168.63.129.16 168.63.129.17
169.253.255.255 169.254.0.0 169.254.255.255 169.255.0.0
172.15.255.255 172.16.0.0 172.31.255.255 172.32.0.0
191.255.255.255 192.0.0.0 192.0.0.255 192.0.1.0
192.0.1.255 192.0.2.0 192.0.2.255 192.0.3.0
192.88.98.255 192.88.99.0 192.88.99.255 192.88.100.0
192.167.255.255 192.168.0.0 192.168.255.255 192.169.0.0
198.17.255.255 198.18.0.0 198.19.255.255 198.20.0.0
198.51.99.255 198.51.100.0 198.51.100.255 198.51.101.0
203.0.112.255 203.0.113.0 203.0.113.255 203.0.114.0
223.255.255.255 224.0.0.0 239.255.255.255 -
- 240.0.0.0 255.255.255.255 -
- :: 1fff:ffff:ffff:ffff:ffff:ffff:ffff:ffff 2000::
2000:ffff:: 2001:: 2001:1ff:ffff:ffff:ffff:ffff:ffff:ffff 2001:200::
2001:db7:ffff:: 2001:db8:: 2001:db8:ffff:ffff:ffff:ffff:ffff:ffff 2001:db9::
2001:ffff:: 2002:: 2002:ffff:ffff:ffff:ffff:ffff:ffff:ffff 2003::
3ffe:ffff:: 3fff:: 3fff:fff:ffff:ffff:ffff:ffff:ffff:ffff 3fff:1000::
3fff:ffff:: 4000:: ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff -
"""
SPECIAL = {
    "loopback": "::1",
    "unique local": "fd00::1",
    "link-local": "fe80::1",
    "site-local": "fec0::1",
    "multicast": "ff0e::1",
    "shared": "100.100.100.200",
    "mapped": "::ffff:127.0.0.1",
    "mapped shared": "::ffff:100.64.0.1",
    "compatible": "::10.0.0.1",
    "NAT64": "64:ff9b::10.0.0.1",
    "local NAT64": "64:ff9b:1::10.0.0.1",
    "6to4": "2002:a00:1::",
    "Teredo": "2001:0:a00:1::f5ff:fffe",
}


@pytest.mark.parametrize("row", EDGES.strip().splitlines())
def test_a_special_range_is_refused_from_edge_to_edge_and_no_further(row):
    for address, public in zip(row.split(), [True, False, False, True], strict=True):
        if address != "-":
            assert is_public(ip_address(address)) is public, address


@pytest.mark.parametrize("kind", SPECIAL)
def test_only_public_unicast_addresses_pass(kind):
    assert not is_public(ip_address(SPECIAL[kind]))


def test_the_operator_opens_only_the_networks_named(settings):
    assert not may_dial(ip_address("10.1.2.3"))
    settings.KAIWU_FETCH_ALLOW = [ip_network("10.1.0.0/16"), ip_network("fd00::/64")]
    assert may_dial(ip_address("10.1.2.3"))
    assert may_dial(ip_address("fd00::1"))
    assert not may_dial(ip_address("10.2.0.0"))
