import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from semiparse.core.errors import SetupError
from semiparse.plugins.neural.cache import Cache


@pytest.fixture(autouse=True)
def one_megabyte(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMIPARSE_CACHE", str(tmp_path))
    monkeypatch.setenv("SEMIPARSE_CACHE_MB", "1")


def items(name, count):
    return {f"{name}{n}".encode(): f"{name}{n:03}".encode() * 5000 for n in range(count)}


def has(some, trained=False):
    found = Cache().get(list(some), trained)
    assert found.items() <= some.items()
    return len(found)


def test_the_least_lately_used_go_first_and_the_file_keeps_to_its_limit():
    a, b, c = (items(name, 20) for name in "abc")
    Cache().put(a, True)
    Cache().put(b, True)
    assert has(a) == 20
    Cache().put(c, True)
    assert (has(a), has(c)) == (20, 20)
    assert has(b) < 10
    Cache().put(items("d", 200), True)
    assert 9e5 < Cache().path.stat().st_size <= 1e6


def test_a_large_text_pushes_nothing_out(monkeypatch):
    seed, pool, text = items("s", 30), items("p", 5), items("t", 300)
    Cache().put(seed, True)
    Cache().put(pool, False)
    for key, data in list(text.items())[:60]:
        Cache().put({key: data}, False)
    assert (has(seed), has(pool), has(text)) == (30, 5, 6)
    assert has(pool, trained=True) == 5
    later = time.time() + 4000
    monkeypatch.setattr(time, "time", lambda: later)
    Cache().put(other := items("o", 11), False)
    assert (has(seed), has(pool), has(text), has(other)) == (30, 5, 0, 11)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_it_is_private():
    Cache().put(items("a", 1), True)
    path = Cache().path
    assert (path.stat().st_mode & 0o77, path.parent.stat().st_mode & 0o77) == (0, 0)


def test_damage_costs_only_the_entries(caplog):
    Cache().put(some := items("a", 3), True)
    with sqlite3.connect(Cache().path) as db:
        db.execute("UPDATE blobs SET data = x'00' WHERE id = 1")
    db.close()
    assert has(some) == 2
    Cache().path.write_bytes(b"no database" * 500)
    assert has(some) == 0
    assert "passed over" in caplog.text
    Cache().put(some, True)
    assert has(some) == 3


def test_it_can_be_off_or_unusable(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMIPARSE_CACHE_MB", "0")
    Cache().put(some := items("a", 1), True)
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("SEMIPARSE_CACHE_MB", "1")
    (tmp_path / "encodings").write_text("a file in the way")
    Cache().put(some, True)
    assert has(some) == 0
    monkeypatch.setenv("SEMIPARSE_CACHE_MB", "2GB")
    with pytest.raises(SetupError, match="megabytes"):
        Cache()


WRITER = """
import time
from semiparse.plugins.neural.cache import Cache
for n in range(10**6):
    Cache().put({b"%d" % n: bytes(50_000)}, False)
    print(flush=True)
    time.sleep(0.01)
"""


def test_writers_at_once_and_a_kill_lose_nothing(caplog):
    sets = [items(name, 5) for name in "abcd"]
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            with ThreadPoolExecutor(4) as threads:
                list(threads.map(lambda some: Cache().put(some, True), sets))
        finally:
            other.kill()
    assert [has(some) for some in sets] == [5] * 4
    assert not caplog.text
