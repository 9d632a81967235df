"""An answer's text on its way to the user: its markers, and what is appended to it."""
