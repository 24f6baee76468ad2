"""Scans that are added to knowledge need OCR. A few pages are read during the call, and more by a durable job."""
