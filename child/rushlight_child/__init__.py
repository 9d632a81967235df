"""Work in a child process that its parent alone ends, and that never outlives it.

The engine's worker, the file reader and the converter all run this way. Only the standard library is used.
"""

from rushlight_child.connection import Parent
from rushlight_child.frames import frame, read_message_async
from rushlight_child.launch import Child, start_async

__all__ = ["Child", "Parent", "frame", "read_message_async", "start_async"]
