"""Opens what documents are packed in, within the limit on unpacking."""
