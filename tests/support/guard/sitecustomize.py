"""Refuses every connection and name look-up beyond loopback. PYTHONPATH puts it in each subprocess of a test."""

import ipaddress
import os
import sys


def _is_local(host):
    host = host.decode() if isinstance(host, bytes) else host
    if host in (None, "", "localhost"):
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _refuse_the_outside(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not _is_local(host):
        if log := os.environ.get("NETWORK_GUARD_LOG"):
            with open(log, "a", encoding="utf-8") as file:  # noqa: PTH123 (pathlib would slow every start)
                file.write(f"{host}\n")
        raise OSError(f"tests may reach loopback only, not {host}")


sys.addaudithook(_refuse_the_outside)
