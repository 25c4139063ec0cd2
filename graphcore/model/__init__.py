"""Plain typed data. Every other package imports this one; it imports none of them."""
