"""What formats have in common: runs, numbering, equations, stories and grids."""
