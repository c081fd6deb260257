"""Plumbing that knows nothing of LLP."""
