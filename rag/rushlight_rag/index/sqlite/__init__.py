"""The embedded index: one SQLite file a store."""
