"""What every dialect shares: bodies, streams, errors and guards."""
