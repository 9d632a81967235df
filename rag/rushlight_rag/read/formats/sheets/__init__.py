"""Excel workbooks in their three encodings, and delimited text."""
