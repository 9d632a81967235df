"""Excel's binary workbooks, from before 2007."""
