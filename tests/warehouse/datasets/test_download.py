import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from recsys.warehouse.datasets.download import download_movielens
from recsys.warehouse.errors import RecsysError

RATINGS = b"1::2::5::978300760\n"
MD5 = hashlib.md5(RATINGS).hexdigest()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"ml-1m/{name}.dat", content)
    return buffer.getvalue()


SOUND = zipped(ratings=RATINGS, movies=b"2::Title (1999)::Drama\n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.status is None:
            return
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/ml-1m.zip"
        server.status, server.body, server.requests = 200, SOUND, 0
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_the_zip_is_downloaded_once(server, tmp_path):
    folder = tmp_path / "new" / "data"
    path = download_movielens(folder, server.url, MD5)
    assert list(folder.iterdir()) == [path]
    assert path.read_bytes() == SOUND
    assert download_movielens(folder, server.url, MD5) == path
    assert server.requests == 1


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        pytest.param(404, b"", "Cannot download .*404", id="not found"),
        pytest.param(None, b"", "Cannot download", id="hung up"),
        pytest.param(200, SOUND[:60], "not a complete zip", id="cut short"),
        pytest.param(200, zipped(movies=b""), "holds no ml-1m/ratings.dat", id="no ratings"),
        pytest.param(200, zipped(ratings=b"other"), f"not {MD5}", id="other ratings"),
        pytest.param(200, SOUND.replace(b"Drama", b"Drxma"), "movies.dat is damaged", id="damaged"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, status, body, message):
    server.status, server.body = status, body
    with pytest.raises(RecsysError, match=message):
        download_movielens(tmp_path, server.url, MD5)
    assert list(tmp_path.iterdir()) == []


def test_the_official_digest_is_the_default(server, tmp_path):
    with pytest.raises(RecsysError, match="not a89aa3591bc97d6d4e0c89459ff39362"):
        download_movielens(tmp_path, server.url)


def test_another_file_of_that_name_is_kept(server, tmp_path):
    (tmp_path / "ml-1m.zip").write_text("mine")
    with pytest.raises(RecsysError, match="already exists"):
        download_movielens(tmp_path, server.url, MD5)
    assert (tmp_path / "ml-1m.zip").read_text() == "mine"


def test_a_file_is_not_a_folder(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RecsysError, match="Choose a writable folder"):
        download_movielens(tmp_path / "file", server.url, MD5)
