"""Keeps stores in step with folders."""
