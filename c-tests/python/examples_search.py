"""Starts the vector search on a free port of the loopback, and uses it as its clients would."""

import contextlib
import http.client
import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "benches"))

from twins import search  # noqa: E402

PROGRAM, WIDTH = ROOT / "build/go/search", 24
EMBEDDINGS = np.random.default_rng(0).standard_normal((100_000, WIDTH), "float32")


@contextlib.contextmanager
def service(*arguments):
    with subprocess.Popen([PROGRAM, "-port", "0", *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "embeddings.f32"
    EMBEDDINGS.tofile(path)
    with service("-width", WIDTH, path) as (_, port):
        yield port


def post(port, body):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/search", body if isinstance(body, str) else json.dumps(body))
        response = connection.getresponse()
        return response.status, response.read().decode()


def check_batch(port, count, k):
    queries = np.random.default_rng(count).standard_normal((count, WIDTH), "float32")
    status, text = post(port, {"queries": queries.tolist(), "k": k})
    assert status == 200, text
    known = search.unit(np, EMBEDDINGS)
    scores, rows = (np.reshape(json.loads(text)[name], (count, k)) for name in ("scores", "rows"))
    np.testing.assert_allclose(scores, search.nearest(np, queries, known, k)[0], atol=1e-6)
    # Rows with nearly the same score may come in either order, so each is checked by its own score.
    np.testing.assert_allclose(np.vecdot(known[rows.astype(int)], search.unit(np, queries)[:, None]), scores, atol=1e-6)
    assert all(len(set(own)) == k for own in rows)


@pytest.mark.parametrize(("count", "k"), [(1, 1), (32, 10), (400, 3), (2, 5000), (0, 4)])
def test_a_batch_of_any_size_matches_the_twin(port, count, k):
    check_batch(port, count, k)


def test_32_clients_at_once(port):
    with ThreadPoolExecutor(32) as clients:
        list(clients.map(lambda number: check_batch(port, 1 + number % 7, 10), range(96)))


def test_a_bad_request_gets_its_cause_and_harms_no_other(port):
    query = [0.0] * WIDTH
    for body, cause in [
        ("[1, 2", "expected JSON"),
        ({"query": [query]}, 'unknown field "query"'),
        ({"k": 3}, 'no "queries"'),
        ({"queries": [query, [1, 2]]}, "query 1 has 2 numbers; expected 24"),
        ({"queries": [query], "k": 0}, "k is 0"),
        ({"queries": [query] * 11, "k": 100_000}, "more than 1048576 results"),
        ({"queries": [[1e39] * WIDTH]}, "1e+39"),
    ]:
        status, text = post(port, body)
        assert status == 400 and cause in text
    assert post(port, " " * (32 << 20) + "{}") == (413, "a request has at most 33554432 bytes\n")
    assert json.loads(post(port, {"Queries": [query], "K": 2})[1]) == {"rows": [[0, 1]], "scores": [[0, 0]]}


def test_it_makes_its_own_embeddings_and_answers_what_it_began_before_it_ends():
    body = json.dumps({"queries": [[1.0] * 384]}).encode()
    with service() as (process, port), contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/search", body[:9], {"Content-Length": len(body), "Expect": "100-continue"})
        assert b"100 Continue" in connection.sock.recv(99)
        process.send_signal(signal.SIGINT)
        time.sleep(0.2)
        connection.send(body[9:])
        assert len(json.load(connection.getresponse())["rows"][0]) == 10
        assert process.wait(60) == 0


def test_a_file_of_another_width_is_refused(tmp_path):
    EMBEDDINGS[:5].tofile(tmp_path / "rows.f32")
    done = subprocess.run([PROGRAM, "-port", "0", tmp_path / "rows.f32"], capture_output=True, text=True)
    assert done.returncode == 1 and "has 480 bytes; expected rows of 384 float32" in done.stderr
