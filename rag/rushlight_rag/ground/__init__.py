"""Grounding in four steps: the question, gathering evidence for it, selecting sources, and citing them."""
