"""Reaching an API server: where it is, who we are, and the one helper that sends."""
