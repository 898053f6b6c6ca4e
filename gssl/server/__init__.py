"""Adds workers, a password, visitors and their limits to Streamlit's server. `app.py` puts the parts together."""
