"""Real Kafka, PostgreSQL and Redis: in containers where Docker runs, else as local processes.

Each function is a context manager that yields the server's address. A missing server is an error.
"""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psycopg

from tests.support.waiting import eventually


@cache
def docker_runs():
    docker = shutil.which("docker")
    return docker and subprocess.run([docker, "info"], capture_output=True).returncode == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _process(command, folder, ready, ending=signal.SIGKILL, **options):
    log = Path(folder, "server.log")
    with log.open("ab") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **options)
    try:
        eventually(lambda: server.poll() is not None or ready(), seconds=120)
        assert server.poll() is None, log.read_text()[-3000:]
        yield
    finally:
        server.send_signal(ending)
        server.wait()


@contextmanager
def redis():
    if docker_runs():
        from testcontainers.community.redis import RedisContainer

        with RedisContainer("redis:7") as box:
            yield f"redis://{box.get_container_host_ip()}:{box.get_exposed_port(6379)}/0"
        return
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as folder,
        _process(command, folder, lambda: _listening(port)),
    ):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgresql():
    if docker_runs():
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("postgres:16", driver=None) as box:
            yield box.get_connection_url()
        return
    initdb = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    port = free_port()
    url = f"postgresql://harte@127.0.0.1:{port}/postgres"

    def ready():
        try:
            psycopg.connect(url).close()
        except psycopg.OperationalError:
            return False
        return True

    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        create = [initdb, "-D", "data", "-U", "harte", "-A", "trust", "-E", "UTF8", "--no-locale"]
        subprocess.run(
            [*create, "-N"], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL
        )
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        with _process([*command, "-k", folder], folder, ready, signal.SIGQUIT, user=user):
            yield url


def _kafka_jars():
    pom = Path(__file__).with_name("kafka-pom.xml")
    version = hashlib.sha256(pom.read_bytes()).hexdigest()[:8]
    jars = Path.home() / ".cache" / "harte-tests" / f"kafka-{version}"
    if not jars.exists():
        partial = jars.with_suffix(".partial")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        subprocess.run(["mvn", "-B", "-q", "-f", pom, *goal], check=True)
        partial.rename(jars)
    return jars


@contextmanager
def kafka():
    if docker_runs():
        from testcontainers.community.kafka import KafkaContainer

        with KafkaContainer().with_kraft() as box:
            yield box.get_bootstrap_server()
        return
    port, controller = free_port(), free_port()
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "log.dirs": "data",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
    }
    java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{_kafka_jars()}/*"]
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"{key}={value}\n" for key, value in properties.items())
        Path(folder, "server.properties").write_text("".join(lines))
        storage = ["kafka.tools.StorageTool", "format", "-t", "aGFydGUtdGVzdC1icm9rZQ"]
        subprocess.run(
            [*java, *storage, "-c", "server.properties"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        with _process(
            [*java, "kafka.Kafka", "server.properties"], folder, lambda: _listening(port)
        ):
            yield f"127.0.0.1:{port}"
