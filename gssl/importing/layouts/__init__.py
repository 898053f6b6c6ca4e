"""A layout is a way to list edges in rows of cells. Besides the edge table there are three; `detect` chooses."""
