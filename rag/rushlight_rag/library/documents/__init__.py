"""A store as a person sees it: files by their paths, in folders, with a bin."""
