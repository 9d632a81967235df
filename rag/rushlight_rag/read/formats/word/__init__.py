"""Word documents in their three encodings."""
