"""Whether the sources bear a sentence out. Pure."""
