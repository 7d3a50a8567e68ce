from decimal import Decimal

import pytest

from coding_agent.agent.guided.numbers.arithmetic import amounts_in, follows_from, is_plausible, value_of, written_like


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("6 * 60 * 60", "21600"),
        ("11.00 + 0.50 = 12", "11.50"),
        ("20 - 20 * 0.1", "18"),
        ("9 / 2", "4.5"),
        ("24px", "24"),
        ("-3 (colder)", "-3"),
        ("9 / 0", None),
        ("max(12, 8)", "12"),
        ("the same", None),
    ],
)
def test_code_works_out_the_models_sum(text, value):
    assert value_of(text) == (value and Decimal(value))


def test_amounts_are_figures_and_words():
    assert amounts_in("Halve it to 1,500.5 for three of v2, or 5k") == {2, 3, Decimal("1500.5")}


@pytest.mark.parametrize(
    ("new", "follows"),
    [(6, True), (21600, True), (3606, True), (3816, True), (600, True), (216000, False), (3601, False)],
)
def test_a_new_value_is_the_amount_in_some_unit_or_the_old_value_changed_by_it(new, follows):
    assert follows_from(Decimal(6), Decimal(3600), Decimal(new)) is follows


@pytest.mark.parametrize(
    ("old", "new", "plausible"),
    [("400", "550", True), ("400", "5.5", False), ("5000", "8", False), ("2", "-1", False), ("0", "90", True)],
)
def test_a_value_in_the_wrong_unit_is_not_plausible(old, new, plausible):
    assert is_plausible(old, Decimal(new)) is plausible


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [("8.50", "9", "9.00"), ("1.5", "1.75", "1.75"), ("400", "550.00", "550"), ("1_000", "25000", "25_000")],
)
def test_a_value_keeps_the_old_ones_form(old, new, written):
    assert written_like(old, Decimal(new), "make it 9") == written


@pytest.mark.parametrize(("old", "new"), [("3.9", "3.10"), ("3.10", "3.9")])
def test_a_figure_keeps_the_users_spelling(old, new):
    assert written_like(old, Decimal(new), f"use Python {new}") == new
