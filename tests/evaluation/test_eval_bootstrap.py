import json
import math

import pytest

from semiparse.core.data import Arc, DependencyTree
from semiparse.core.errors import InputError, SetupError
from semiparse.core.evaluation import compare

RIGHT, WRONG = (DependencyTree(["w"], parts=[Arc(0, 1, label)]) for label in ("root", "dep"))


def system(*runs):
    """So many right sentences, then so many wrong ones, and so on."""
    return [tree for i, run in enumerate(runs) for tree in [WRONG if i % 2 else RIGHT] * run]


def test_the_interval_and_p_value_are_those_of_the_normal_approximation():
    # Of 2,000 sentences, a alone gets 220 right and b alone 180.
    result = compare(iter(system(2000)), iter(system(1820, 180)), iter(system(0, 220, 1780)))
    error = 100 * math.sqrt((0.2 - 0.02**2) / 2000)
    assert result.difference == pytest.approx(2)
    assert result.interval == pytest.approx((2 - 1.96 * error, 2 + 1.96 * error), abs=0.1)
    assert result.p_value == pytest.approx(math.erfc(2 / error / math.sqrt(2)), abs=0.01)


def test_sentences_are_resampled_in_pairs():
    result = compare(system(100), system(50, 50), system(50, 50), samples=200)
    assert (result.difference, result.interval, result.p_value) == (0, (0, 0), 1)


def test_the_seed_fixes_the_result_and_the_order_of_systems_only_its_sign():
    gold, a, b = system(90), system(60, 30), system(0, 40, 50)
    result = compare(gold, a, b, samples=500, seed=3)
    assert result == compare(gold, a, b, samples=500, seed=3)
    assert result.p_value != compare(gold, a, b, samples=500, seed=4).p_value
    swapped = compare(gold, b, a, samples=500, seed=3)
    assert swapped.p_value == result.p_value
    assert swapped.interval == pytest.approx((-result.interval[1], -result.interval[0]))


@pytest.mark.parametrize("sizes", [(2, 3), (3, 2), (3, 4)])
def test_both_systems_must_parse_every_sentence(sizes):
    with pytest.raises(InputError, match="has no"):
        compare(system(3), *map(system, sizes))


@pytest.mark.parametrize("keywords", [{"samples": 0}, {"confidence": 95}])
def test_impossible_settings_are_refused(keywords):
    with pytest.raises(SetupError):
        compare(system(3), system(3), system(3), **keywords)


def test_the_command_compares_two_files(cli, file):
    gold = file("gold.mrg", "(S (NP (N a)) (V b))\n" * 5)
    other = file("other.mrg", "(S (N a) (V b))\n" * 5)
    result = cli("eval", gold, gold, "--against", other, "--samples", 99)
    assert "F1 difference +33.33, 95% interval +33.33 to +33.33, p = 0.0100" in result.stdout
    assert "fewer than 30 sentences" in result.stderr
    figures = json.loads(cli("eval", gold, other, "--against", gold, "--json", "--seed", 7).stdout)
    assert (figures["recall"], figures["against"]["recall"], figures["seed"]) == (50, 100, 7)
    refused = cli("eval", gold, gold, "--against", other, "--params", "any.prm", status=2)
    assert "cannot be used with --params" in refused.stderr
