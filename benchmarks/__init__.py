"""Scripts that measure accuracy and speed. Each docs page gives its command."""
