"""The rows of a default run."""
