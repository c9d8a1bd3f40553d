"""Keeps a released import path working. See `labeling.codebook`."""
