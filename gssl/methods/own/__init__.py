"""These files make a method of a user's own class: an ordinary torch module, from a plugin or handed over in Python."""
