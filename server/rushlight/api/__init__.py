"""The HTTP surface: routes, wire types, streams, errors and guards."""
