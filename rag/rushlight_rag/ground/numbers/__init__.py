"""How numbers are written: in digits, in words, and with a unit. Prose and tables share these."""
