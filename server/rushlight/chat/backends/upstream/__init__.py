"""Answers through another OpenAI-compatible server."""
