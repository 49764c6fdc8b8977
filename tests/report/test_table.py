import pytest

from pfm.report.table import figure


@pytest.mark.parametrize(
    ("value", "text"),
    [(4960.4, "4,960"), (99.96, "100"), (9.996, "10.0"), (-0.5, "-0.500"), (8.126e-5, "0.0000813"), (1e-9, "0")],
)
def test_a_figure_has_three_digits_and_no_exponent(value, text):
    assert figure(value) == text
