"""What the last message means in its conversation."""
