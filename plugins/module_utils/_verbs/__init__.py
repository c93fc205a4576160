"""What each operation does. A verb takes a Task and returns its result."""
