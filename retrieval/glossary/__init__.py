"""The glossary lists what Taiwan, Hong Kong and the Mainland call a thing, and short and official names."""

from retrieval.glossary.glossary import Glossary, Row

__all__ = ["Glossary", "Row"]
