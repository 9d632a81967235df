"""The web page's conversations."""
