"""Limits on stores, apart from the library so that a command can check its arguments without loading that."""

MOST_STORE_NAME_CHARACTERS = 256
MOST_STORES_AT_ONCE = 32  # A search that names none opens each in turn.
