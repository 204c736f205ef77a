"""Tells the addresses of the public internet from those of this machine and its networks."""

import socket
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

PUBLIC_ONLY = "public_only"
"""The meta key of a request that must not reach a private address."""
PRIVATE_REASON = "a public page leads to it, and its address is private"

# The last 32 bits of these are an IPv4 address: compatible, mapped, translated and NAT64.
_CARRY_IPV4 = tuple(map(ip_network, ("::/96", "::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
# Python 3.11 takes these for global.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "fec0::/10", "64:ff9b:1::/48")))


@lru_cache(maxsize=256)
def is_private(host: str) -> bool:
    """Whether the host is an IP address that is not public, in any spelling, or a name of this machine."""
    host = host.lower().rstrip(".")
    if (ip := _as_ip(host)) is None:
        return host == "localhost" or host.endswith(".localhost")
    if isinstance(ip, IPv6Address):
        carries_ipv4 = any(ip in network for network in _CARRY_IPV4)
        ip = IPv4Address(ip.packed[-4:]) if carries_ipv4 else ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast or any(ip in network for network in _ALSO_PRIVATE)


def _as_ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        pass
    try:
        # 2130706433, 0x7f.1 and 0177.0.0.1 are all 127.0.0.1 to a socket.
        return IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return None
