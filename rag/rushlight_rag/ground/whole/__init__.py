"""Questions that no few passages can answer: about a whole file, or about which files there are."""
