"""Totals, counts, extremes and filters, worked out by code from all the rows of a table."""
