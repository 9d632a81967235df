"""Adds sources and citations to another backend's answers."""
