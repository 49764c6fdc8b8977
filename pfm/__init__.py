"""Polynomial Flow Matching: images drawn part by part along a polynomial path."""
