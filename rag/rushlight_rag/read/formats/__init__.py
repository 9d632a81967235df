"""One reader a format. Only the reader process imports them."""
