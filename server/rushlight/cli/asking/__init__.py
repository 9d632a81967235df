"""The commands that ask a model or a store, through the running server or else one of their own."""
