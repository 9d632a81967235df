"""What the APIs have in common on the wire: field types, the `rag` option and the `rushlight` object."""
