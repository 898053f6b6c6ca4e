"""The one training loop, what it records, and the tasks that it serves."""
