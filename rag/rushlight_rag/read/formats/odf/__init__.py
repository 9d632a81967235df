"""OpenDocument text, sheets, slides and drawings, zipped or flat."""
