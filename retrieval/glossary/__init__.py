"""What Taiwan, Hong Kong and the Mainland call the same thing, and short against official names."""

from retrieval.glossary.glossary import Glossary, Row

__all__ = ["Glossary", "Row"]
