import numpy as np
import pytest

from semiparse.core.chart.processor import instruction_sets

torch = pytest.importorskip("torch")
if "avx2" not in instruction_sets():
    pytest.skip("eight bits need AVX2", allow_module_level=True)

from semiparse.plugins.neural import eight_bits  # noqa: E402


def awkward_rows(width, seed):
    """Each meets its own like among the weights, which gives the greatest sums that there are."""
    rng = np.random.default_rng(seed)
    shapes = [np.ones(width), np.zeros(width), rng.normal(size=width), rng.standard_cauchy(width)]
    shapes += [np.arange(width) % 4 < 2, np.arange(width) % 2, *np.tri(70, width)[::3]]
    return torch.tensor(np.vstack([shapes, -np.array(shapes)]), dtype=torch.float32)


@pytest.mark.parametrize("multiplier", [eight_bits.by_kernel, eight_bits.by_onednn])
@pytest.mark.parametrize("width", [64, 192, 3072])
def test_products_are_those_of_whole_numbers(multiplier, width):
    x, scaling = awkward_rows(width, width), (np.ones(width, "f4"), np.zeros(width, "f4"))
    rows, weights = (eight_bits.rounded(x, *scaling, weights=w)[0] for w in (False, True))
    exact = (rows.astype(int) - 128) @ (weights.astype(int) - 128).T
    found = multiplier((weights ^ 128).view(np.int8))(rows)
    assert np.array_equal(found, exact.astype(np.float32))


def test_a_layer_is_near_the_exact_one():
    rng = torch.Generator().manual_seed(0)
    weight, x = torch.randn(70, 150, generator=rng) / 4, torch.randn(43, 150, generator=rng)
    x[:, 7] += 30
    exact = torch.nn.functional.gelu(x @ weight.T + 1)
    assert (eight_bits.Int8(weight, torch.ones(70), x, gelu=True)(x) - exact).abs().max() < 0.25


def test_rows_of_another_length_are_refused():
    product = eight_bits.by_kernel(np.ones((16, 128), np.int8))
    with pytest.raises(ValueError, match="differ in length"):
        product(np.ones((5, 64), np.uint8))
