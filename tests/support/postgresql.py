"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from adbc_driver_postgresql import dbapi

PASSWORD = "s3cret-w0rd"


def programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def server():
    """Its address, with the password."""
    user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs() / program, "--pgdata=data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=shop", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-EUTF8")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c timezone=Asia/Tokyo -c datestyle=SQL,DMY"
        run("pg_ctl", "--log=log", f"--options={settings}", "start")
        try:
            yield f"postgresql://shop:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "stop")


@contextmanager
def transaction(address):
    with dbapi.connect(address) as connection, connection.cursor() as cursor:
        yield cursor
        connection.commit()


def execute(address, *statements):
    with transaction(address) as cursor:
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None
