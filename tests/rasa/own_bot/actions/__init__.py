"""The actions of a clinic's own front-desk bot."""
