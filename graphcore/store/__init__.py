"""SQLite and Neo4j behind one interface."""
