"""Counts and logs another backend's turns."""
