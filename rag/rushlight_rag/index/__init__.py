"""The places that hold chunks and their vectors. `protocol` states what they all do."""
