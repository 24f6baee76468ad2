"""OCR of the files that are added to knowledge. A few pages are read at once, and any more by a durable job."""
