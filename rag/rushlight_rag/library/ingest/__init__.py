"""Takes queued files into their stores, in the background."""
