"""What the dashboard adds to Streamlit's server: workers, a password, visitors and their limits."""
