"""This package serves the reranker, the embedder and the language model, fairly between organisations."""
