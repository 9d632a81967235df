"""Each store's index: where it is kept, when it is open, and how it follows the records."""
