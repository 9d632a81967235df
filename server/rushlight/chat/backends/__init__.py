"""What answers a turn. Each has one method, so they chain."""
