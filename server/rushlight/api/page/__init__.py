"""The web page, and the routes that were made for it: documents by path, and kept conversations."""
