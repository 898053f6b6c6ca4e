"""Jobs and their stored results: what the dashboard, the commands and the Python API all go through."""
