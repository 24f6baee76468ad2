"""This package renders pages in Chromium. Only `installation` can be imported without Playwright."""

PAGES_AT_ONCE = 4
