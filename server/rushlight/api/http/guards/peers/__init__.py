"""Whose program is at the other end of a connection."""
