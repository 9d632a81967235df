"""Ollama's API, at /api."""
