"""The Responses API: one more translation into a turn, and out of its events."""
