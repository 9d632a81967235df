"""Reranking, in the shape that llama.cpp, Jina and Cohere share."""
