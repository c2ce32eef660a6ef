"""A scheduler and two workers on loopback, against one process."""

import gc
import importlib.util
import itertools
import os
import signal
import socket
import time

import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse.core import parallel, registry
from semiparse.core.errors import Place, log
from semiparse.core.experiments import grid
from semiparse.core.heads import heads_for, to_dependencies

distributed = pytest.importorskip("distributed")


def local_cluster(workers, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def address(client):
    return client.scheduler.address


@pytest.fixture(scope="module")
def arcs(toy):
    rules = heads_for("penn", toy)
    return [to_dependencies(tree, rules) for tree in toy]


@pytest.fixture(scope="module")
def pcfg(toy):
    return sp.train("pcfg", toy[:100])


def received(client, least):
    """How many large transfers each worker has had from the others."""
    return client.run(
        lambda dask_worker: sum(
            size >= least
            for transfer in dask_worker.transfer_incoming_log
            for key, size in transfer["keys"].items()
            if key.startswith("parcel")
        )
    )


def test_every_kind_of_model_travels(address, toy, arcs):
    def answer(parse):
        return os.getpid(), parse.tree, parse.tree.tags

    with sp.cluster(address):
        for entry, cls in registry.working("grammar"):
            if entry.package != "semiparse" or hasattr(cls, "extra"):  # tests/neural sends its own
                continue
            trees = toy if cls().formalism == "constituency" else arcs
            model = sp.train(entry.name, trees[:30], seed=3, jobs=1)
            there = list(model.map(answer, trees[30:50]))
            here = [answer(parse) for parse in model.parse_batch(trees[30:50])]
            assert [a[1:] for a in there] == [a[1:] for a in here], entry.name
            assert os.getpid() not in {a[0] for a in there}


def test_a_fetched_parse_still_answers_every_question(address, pcfg, toy):
    def answers():
        return [(p.tree, p.failed, p.entropy, p.k_best(2)) for p in pcfg.parse(toy[100:110])]

    with sp.cluster(address):
        there = answers()
    assert there == answers()


def test_commands_give_the_same_bytes(address, cli, pcfg, toy, arcs, tmp_path):
    model, pool, tagged = (tmp_path / name for name in ("m.spm", "pool.mrg", "text.conllu"))
    pcfg.save(model)
    sp.write(toy[100:], pool)
    sp.write(arcs[:100], tagged)
    for out, command in {
        "a.mrg": ["parse", model, pool],
        "a.jsonl": ["parse", model, pool, "--k-best", 2],
        "a.txt": ["select", model, pool, "-n", 5],
        "a.spm": ["induce", tagged, "--learner", "softmax-em", "--set", "iterations=4"],
    }.items():
        cli(*command, "-o", tmp_path / "here" / out, "--jobs", 1)
        cli(*command, "-o", tmp_path / "there" / out, "--scheduler", address)
        assert (tmp_path / "there" / out).read_bytes() == (tmp_path / "here" / out).read_bytes()


def timeless(curve):
    return [attrs.evolve(row, seconds=0, estimate=round(row.estimate or 0, 8)) for row in curve]


@pytest.mark.parametrize("loop", ["sample-selection", "co-training"])
def test_a_loop_makes_the_same_choices(address, toy, loop):
    def run():
        partial = loop == "sample-selection"
        sizes = {"rounds": 1, "batch": 4, "candidates": 12, "partial": partial}
        sets = {"labelled": toy[:40], "pool": toy[40:70], "test": toy[70:80]}
        done = sp.learn(loop, "pcfg" if partial else ["pcfg", "collins"], **sets, **sizes)
        return timeless(done.curve), [student.examples for student in done.students]

    with sp.cluster(address):
        there = run()
    assert there == run()


def test_a_grid_comes_home_round_by_round(address, toy, file, tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "SHIFT", 0)
    plan = file("grid.toml", '[strategies.a]\nloop = "sample-selection"\nmodels = ["pcfg"]')

    def run(folder, **changes):
        sets = {"pool": toy[:60], "test": toy[60:70], "labelled_size": 10, "seeds": [1, 2]}
        results = sp.run_experiment(plan, tmp_path / folder, **sets, **changes, rounds=2)
        return [timeless(curve) for curve in results.curves["a", "pcfg"].values()]

    def files(folder):
        paths = (tmp_path / folder).rglob("[!.]*.*")
        return {
            p.relative_to(tmp_path / folder): p.suffix == ".spm" and p.read_bytes() for p in paths
        }

    with sp.cluster(address):
        there = run("there", batch=5)
        with pytest.raises(sp.SetupError, match=r"there/a-seed-. holds another run"):
            run("there", batch=6)
    assert there == run("here", batch=5)
    assert files("there") == files("here")


def test_a_model_and_a_corpus_go_to_each_worker_once(client, address, pcfg, toy):
    @attrs.frozen(eq=False)
    class Corpus:
        numbers: np.ndarray

    corpus, before = Corpus(np.arange(100_000)), received(client, 800_000)

    def held(_):
        return os.getpid(), id(corpus), id(pcfg.grammar)

    def shelved():
        from semiparse.core.parcels import _shelves

        return sum(len(shelf.opened) for shelf in _shelves.values())

    with sp.cluster(address):
        copies = set()
        for _ in range(3):
            copies |= set(parallel.spread(held, range(40), None, [corpus]))
            client.amm.run_once()  # Dask drops the spare copies of its data
        assert len(copies) == len({pid for pid, _, _ in copies}) == 2
        after = received(client, 800_000)
        # One had it from the scheduler, and the other from that one.
        assert sorted(after[worker] - before[worker] for worker in after) == [0, 1]
        for _ in range(6):
            list(sp.train("pcfg", toy[:5]).parse(toy[:16]))
            gc.collect()
        assert max(client.run(shelved).values()) <= 8, "models that are gone must be dropped"
    assert set(client.run(shelved).values()) == {0}


def test_input_is_read_only_a_little_ahead(address):
    source = itertools.count()
    with sp.cluster(address):
        results = parallel.spread(abs, source, None)
        assert list(itertools.islice(results, 2000)) == list(range(2000))
    assert next(source) < 2000 + 9 * 64
    with pytest.raises(sp.SetupError, match="inside its with block"):
        list(results)


def test_errors_and_warnings_arrive_as_they_are(address, caplog):
    def work(number):
        if number == 3:
            log.warning("three is odd")
        if number == 30:
            raise sp.InputError("no good", Place("a.txt", 7))
        return number

    got = []
    with sp.cluster(address):
        with pytest.raises(sp.InputError, match=r"^a.txt, line 7: no good$") as caught:
            got.extend(parallel.spread(work, range(50), None))
        with pytest.raises(sp.SetupError, match="cannot travel"):
            list(parallel.spread(lambda n: (n for _ in ()), [1], None))
    assert got == list(range(30)) and caught.value.place.line == 7
    assert "three is odd" in caplog.text


def test_killed_workers_lose_nothing(client, address, pcfg, toy):
    def slowly(parse):
        time.sleep(0.002)
        return parse.tree

    with sp.cluster(address):
        results = pcfg.map(slowly, toy)
        got = list(itertools.islice(results, 10))
        # With both gone no copy of the model is left, and their nannies start new ones.
        for pid in client.run(os.getpid).values():
            os.kill(pid, signal.SIGKILL)
        got += results
    assert got == [parse.tree for parse in pcfg.parse(toy)]


def test_what_is_missing_is_named(cli, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for wrong in (f"127.0.0.1:{unused.getsockname()[1]}", "", "nonsense://127.0.0.1:1"):
            with pytest.raises(sp.SetupError, match="cannot reach"), sp.cluster(wrong, timeout=0.2):
                pass
    with (
        local_cluster(0) as empty,
        pytest.raises(sp.SetupError, match="has no workers"),
        sp.cluster(empty.scheduler_address, timeout=0.3),
    ):
        pass
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "semiparse[cluster]" in cli("parse", "right", "-", "--scheduler", "", status=1).output


def test_a_fetched_parse_has_the_answers_of_its_own_kind(address, pcfg, toy):
    with sp.cluster(address):
        (parse,) = pcfg.parse(toy[:1])
    assert parse.mended is False and not hasattr(parse, "nothing")
