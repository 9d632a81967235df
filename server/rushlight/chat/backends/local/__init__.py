"""Answers with a model on this machine."""
