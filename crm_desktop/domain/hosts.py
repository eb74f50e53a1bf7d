"""Detects loopback host names."""

from contextlib import suppress
from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
