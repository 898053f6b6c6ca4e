"""Jobs, and the queue and worker processes that run them. Nothing here knows what a job computes."""
