"""These tests drive the dashboard in Chromium. They form a package so that they can share its server."""
