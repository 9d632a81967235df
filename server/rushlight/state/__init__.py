"""What outlives a request: files, vector stores, their indexing, and stored responses."""
