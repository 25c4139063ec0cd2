"""The risk screen and the help numbers."""
