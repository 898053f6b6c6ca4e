"""Each module here reads one family of file formats, and `opening` chooses among them by the file's suffix."""
