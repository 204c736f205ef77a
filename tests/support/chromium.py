"""Chromium by itself, for the page that it ends up showing."""

import os
import subprocess

from selectolax.lexbor import LexborHTMLParser

# With a proxy that cannot be found it looks up no name and tries no route. Loopback goes round any proxy.
LOOPBACK_ONLY = [
    "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=http://nowhere.invalid",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-first-run",
]


def shown_by(chromium, url, profile, *options):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    usual = ["--headless", "--disable-gpu", "--dump-dom", f"--user-data-dir={profile}"]
    command = [chromium, *usual, *as_root, *LOOPBACK_ONLY, *options, url]
    return LexborHTMLParser(subprocess.run(command, capture_output=True, timeout=120).stdout.decode())
