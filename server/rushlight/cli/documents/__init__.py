"""The commands that open the documents themselves, whether or not a server is running."""
