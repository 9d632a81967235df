"""Tests that fail only because a model is too small, with what it wrote. docs/clients.md has the evidence."""

BEYOND_THE_MODEL = {}
