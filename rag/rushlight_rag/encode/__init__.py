"""The small models that turn text into vectors and scores."""
