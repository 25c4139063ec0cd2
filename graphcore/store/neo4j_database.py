"""The connection to Neo4j: its set-up at first use, and its failures as errors that are safe to show."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from neo4j import GraphDatabase, ManagedTransaction, Session
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from graphcore.errors import StoreError
from graphcore.store.common import FORMAT, check_format, conflict, not_unicode
from graphcore.store.neo4j_schema import schema_statements
from graphcore.store.settings import StoreSettings

# The first version whose Cypher takes labels and edge types as parameters.
OLDEST_SERVER = (5, 26)

NO_ADDRESS = "That is no Neo4j address: write bolt://host:7687 or neo4j://host:7687."
CONFLICTS = ("EntityNotFound", "DeadlockDetected")
PROBLEMS = {
    "DatabaseNotFound": "has no such database: check NEO4J_DATABASE",
    "MemoryPoolOutOfMemoryError": "has too little memory for this change: raise server.memory.heap.max_size",
    "CredentialsExpired": "wants its first password changed: change it, then set NEO4J_PASSWORD",
    "AuthenticationRateLimit": "has had too many wrong passwords: check NEO4J_PASSWORD and wait a moment",
}

# Unless the application sets up logging, the driver would print each failure that is raised below.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Neo4jDatabase:
    def __init__(self, address: str, settings: StoreSettings) -> None:
        if "@" in address:
            raise StoreError(
                "Take the credentials out of the address: set NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        if not address.lower().startswith(("bolt", "neo4j")):
            raise StoreError(NO_ADDRESS)
        password = os.environ.get("NEO4J_PASSWORD")
        try:
            self._driver = GraphDatabase.driver(
                address,
                auth=(os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
                connection_timeout=settings.connect_seconds,
                connection_acquisition_timeout=settings.connect_seconds,
                max_transaction_retry_time=settings.connect_seconds,
                liveness_check_timeout=settings.idle_seconds,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ConfigurationError, ValueError):
            raise StoreError(NO_ADDRESS) from None
        self._name = f"Neo4j at {address.partition('?')[0]}"
        self._database = os.environ.get("NEO4J_DATABASE") or None
        self._closed = False
        try:
            self._set_up()
        except BaseException:
            self.close()
            raise

    def run(self, query: str, **parameters: Any) -> list[Any]:
        """One transaction in one round trip."""
        with self._session() as session:
            return list(session.run(query, parameters))

    def close(self) -> None:
        self._closed = True
        self._driver.close()

    def _set_up(self) -> None:
        with self._session() as session:
            found = session.run("MATCH (n:Lifeweave) RETURN max(n.format)").value()[0]
            if found is not None:
                check_format(found, self._name)
                return
            kernel = (
                "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
            )
            major, minor = session.run(kernel).value()[0].replace("-", ".").split(".")[:2]
            if (int(major), int(minor)) < OLDEST_SERVER:
                raise StoreError(
                    f"{self._name} is too old: use {'.'.join(map(str, OLDEST_SERVER))} or later."
                )
            session.execute_write(_create_schema)
            session.run("CALL db.awaitIndexes()").consume()
            session.run("MERGE (:Lifeweave {format: $format})", format=FORMAT).consume()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        """The server's own messages can quote a property's value, so only their codes are passed on."""
        if self._closed:
            raise StoreError("The store is closed: open it again.")
        try:
            with self._driver.session(database=self._database) as session:
                yield session
        except UnicodeEncodeError:
            raise not_unicode() from None
        except AuthError:
            raise StoreError(
                f"{self._name} refused the login: check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except Neo4jError as error:
            title = (error.code or "").rpartition(".")[2]
            if title in CONFLICTS:
                raise conflict() from None
            problem = PROBLEMS.get(title, f"refused the request ({error.code}): see its log")
            raise StoreError(f"{self._name} {problem}.") from None
        except (DriverError, OSError, ValueError) as error:
            raise StoreError(
                f"{self._name} cannot be reached: check the address and that it runs."
            ) from error


def _create_schema(transaction: ManagedTransaction) -> None:
    for statement in schema_statements():
        transaction.run(statement).consume()
