"""Gets from PDFium the words and lines that a page shows. `pages` does the rest."""
