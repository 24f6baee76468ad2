"""This module decides which IP addresses may be dialled."""

from ipaddress import IPv4Address, IPv6Address, ip_network

from django.conf import settings

Address = IPv4Address | IPv6Address

# Desktop proxies in "fake-IP" mode answer every look-up from this range.
FAKE_IP = ip_network("198.18.0.0/15")

# The rest of IPv6 is local, multicast, unassigned, or wraps IPv4 (mapped, compatible, NAT64).
_GLOBAL_IPV6 = ip_network("2000::/3")
# The flags of `ipaddress` each miss some of these, and change between Python versions.
_SPECIAL = [
    ip_network("0.0.0.0/8"),  # This host
    ip_network("10.0.0.0/8"),  # Private
    ip_network("100.64.0.0/10"),  # Carrier-grade NAT, and Alibaba Cloud's metadata service
    ip_network("127.0.0.0/8"),  # Loopback
    ip_network("168.63.129.16/32"),  # Azure's host services
    ip_network("169.254.0.0/16"),  # Link-local, and most clouds' metadata services
    ip_network("172.16.0.0/12"),  # Private
    ip_network("192.0.0.0/24"),  # Protocol assignments
    ip_network("192.0.2.0/24"),  # Documentation
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("192.168.0.0/16"),  # Private
    FAKE_IP,
    ip_network("198.51.100.0/24"),  # Documentation
    ip_network("203.0.113.0/24"),  # Documentation
    ip_network("224.0.0.0/4"),  # Multicast
    ip_network("240.0.0.0/4"),  # Reserved, and broadcast
    ip_network("2001::/23"),  # Protocol assignments, Teredo among them
    ip_network("2001:db8::/32"),  # Documentation
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # Documentation
]


def is_public(address: Address) -> bool:
    if address.version == 6 and address not in _GLOBAL_IPV6:
        return False
    return not any(address in network for network in _SPECIAL)


def may_dial(address: Address) -> bool:
    return is_public(address) or any(address in network for network in settings.KAIWU_FETCH_ALLOW)
