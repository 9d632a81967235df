"""Notices a reply that has fallen into a cycle, and under a grammar brings it to a valid close."""
