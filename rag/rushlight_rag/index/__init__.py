"""The places that hold chunks and their vectors. `base` states what they all do."""
