"""The Model Context Protocol: read-only tools over the stores, by HTTP or stdio."""
