"""Chooses the sentences and rows that the model is shown, from the passages that were found."""
