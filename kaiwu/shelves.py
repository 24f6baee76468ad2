from indexing.shelf import Shelf
from knowledge.indexing.shelf import KnowledgeShelf
from papers.indexing.shelf import PaperShelf

KINDS: tuple[type[Shelf], ...] = (KnowledgeShelf, PaperShelf)
