"""A pytest plugin: the fixture `neo4j_uri` is a real Neo4j, the one that NEO4J_URI names or one of our own.

Neo4j is under the GPL, so it is fetched into the user's cache and runs as a process of its own.
"""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import DriverError

from graphcore.resources import cache_folder
from tests.programs import program

VERSION = "5.26.30"
START_SECONDS = 300

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lifeweave</groupId><artifactId>neo4j-for-tests</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
  </dependency></dependencies>
</project>"""

CONFIGURATION = """
server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
server.memory.pagecache.size=64m
db.tx_log.preallocate=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
"""
JAVA_OPTIONS = ("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


@pytest.fixture(scope="session")
def neo4j_uri(tmp_path_factory):
    """Also sets NEO4J_USERNAME and NEO4J_PASSWORD. The server may be shared: touch only your own patients."""
    if named := os.environ.get("NEO4J_URI"):
        yield named
        return
    for name in ("java", "mvn"):
        program(name, "Neo4j needs Java 17 and Maven, or NEO4J_URI")
    password = secrets.token_hex(16)
    with (
        running_server(tmp_path_factory.mktemp("neo4j"), password) as uri,
        pytest.MonkeyPatch.context() as env,
    ):
        env.setenv("NEO4J_USERNAME", "neo4j")
        env.setenv("NEO4J_PASSWORD", password)
        env.delenv("NEO4J_DATABASE", raising=False)
        yield uri


@pytest.fixture(scope="session")
def cypher(neo4j_uri):
    """Runs a query with the plain driver, as an analyst would, and gives its rows as dicts."""
    password = os.environ.get("NEO4J_PASSWORD")
    auth = (os.environ.get("NEO4J_USERNAME", "neo4j"), password) if password else None
    with GraphDatabase.driver(neo4j_uri, auth=auth, notifications_min_severity="OFF") as driver:

        def run(query, **parameters):
            done = driver.execute_query(query, parameters, database_=os.environ.get("NEO4J_DATABASE"))
            return [row.data() for row in done.records]

        yield run


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_server(home, password):
    port = free_port()
    uri = f"bolt://127.0.0.1:{port}"
    (home / "neo4j.conf").write_text(CONFIGURATION.format(port=port))
    command = ["java", *JAVA_OPTIONS, "-cp", f"{_jars()}/*", "org.neo4j.server.CommunityEntryPoint"]
    log = home / "output.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, f"--home-dir={home}", f"--config-dir={home}"], stdout=output, stderr=output, cwd=home
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _set_password(uri, password):
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"Neo4j did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.5)
        yield uri
    finally:
        server.kill()
        server.wait()


def _set_password(uri, password):
    """A new server takes its stock password once, and only to change it."""
    change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password"
    try:
        with GraphDatabase.driver(uri, auth=("neo4j", "neo4j")) as driver:
            with driver.session(database="system") as session:
                session.run(change, password=password).consume()
            return True
    except DriverError:
        return False


def _jars():
    folder = cache_folder() / f"neo4j-{VERSION}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (Path(scratch) / "pom.xml").write_text(POM)
            command = [
                "mvn",
                "--batch-mode",
                "--quiet",
                "dependency:copy-dependencies",
                "-DoutputDirectory=jars",
            ]
            maven = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if maven.returncode:
                pytest.fail(f"Maven could not fetch Neo4j:\n{maven.stdout[-3000:]}")
            # Moved when whole, so that a broken download is never taken for a cache.
            if not folder.exists():
                (Path(scratch) / "jars").rename(folder)
    return folder
