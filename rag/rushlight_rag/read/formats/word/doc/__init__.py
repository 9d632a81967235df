"""DOC, as Word 97 to 2003 write it. Offsets and names follow Microsoft's [MS-DOC]."""
