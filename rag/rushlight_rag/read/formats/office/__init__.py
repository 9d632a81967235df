"""What Word, Excel and PowerPoint files can all hold: drawings, charts and embedded objects."""
