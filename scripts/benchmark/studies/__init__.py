"""Longer measurements, run only when named."""
