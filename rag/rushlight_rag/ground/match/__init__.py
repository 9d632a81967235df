"""Whether what a search found bears on the question, and what to say if it does not."""
