"""Rushlight's own routes: health, diagnostics, provisioning, the device and the page."""
