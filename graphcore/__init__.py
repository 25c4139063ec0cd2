"""Lifeweave remembers a person's life from what they say."""
