"""The page in Chromium. A package, so that these tests alone share a browser and a server."""
