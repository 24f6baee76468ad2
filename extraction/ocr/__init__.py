"""This package reads scanned pages and pictures by OCR, with the `ocr` extra.

A format's reader never does OCR. It names the pages that need it in `Document.scanned_pages`, and whoever pays for
the work passes that document to `reading`. The other modules run in the OCR processes, and must not need Django.
"""
