"""What is known of files, stores and folders. The records decide what may be found."""
