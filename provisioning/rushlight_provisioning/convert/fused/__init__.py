"""Derive, from a converted bundle, the graph and the weight file that Rushlight's own kernels run."""
