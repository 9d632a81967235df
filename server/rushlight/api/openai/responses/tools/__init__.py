"""A request's tools: the client's own, for the model, and `file_search`, which the server runs itself."""
