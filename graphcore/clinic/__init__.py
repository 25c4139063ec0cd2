"""Staff, who may see whom, consent and media."""
