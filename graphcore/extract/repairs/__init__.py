"""Mend the slips that any parser makes on chat, where the grammar leaves no doubt."""
