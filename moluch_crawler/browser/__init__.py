"""Renders a page in Chromium. Only `renderer`, `tab` and `traffic` need Playwright."""
