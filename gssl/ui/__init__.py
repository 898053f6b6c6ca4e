"""Widgets and page parts shared by the dashboard."""
