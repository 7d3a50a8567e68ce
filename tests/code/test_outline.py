import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding_agent.code.outline import RANGE_LINES, outline

SAMPLES = {
    "a.py": (
        """import os
RATE: float = 0.2

@cache
@other(1)
async def price(
    item,
):
    def inner(): ...
    return 1

class Cart(Base):
    size = 3
    @overload
    def total(self, a: int): ...
    @property
    def total(self):
        return "é"

if __name__ == "__main__":
    main()
""",
        "RATE constant 2-2, price function 4-10, Cart class 12-18, Cart.total method 16-18, lines 20-21 window 20-21",
    ),
    "a.ts": (
        """import { x } from "./x";
export const LIMIT = 3;
export interface Item { price: number }
enum Colour { Red }
type Id = string;
export const total = async (items: Item[]) => {
  return 1;
};
export function pick(a: string): string;
export function pick(a: unknown) { return a; }
@Component()
export class Cart {
  count = 0;
  onClick = () => {
    this.count++;
  };
  @Input()
  add(item: Item) {}
}
export namespace Tools {
  export function help() {}
}
export default function () {}
""",
        "LIMIT constant 2-2, Item class 3-3, Colour class 4-4, Id class 5-5, total function 6-8, pick function 10-10, "
        "Cart class 11-19, Cart.onClick method 14-16, Cart.add method 17-18, help function 21-21, "
        "default function 23-23",
    ),
    "a.js": (
        """const api = {
  get(id) {},
  put: function () {},
};
exports.save = () => {};
Cart.prototype.add = function () {};
const View = () => <p>hi</p>;
describe("cart", () => {
  it("adds", () => {});
});
""",
        "api constant 1-4, api.get method 2-2, api.put method 3-3, save function 5-5, Cart.add function 6-6, "
        "View function 7-7, lines 8-10 window 8-10",
    ),
    "a.go": (
        """package shop
const (
	Low = 1
	High = 2
)
type Cart[T any] struct {
	items []T
}
// Total adds up.
func (c *Cart[T]) Total() int {
	return 0
}
func New() {}
var cache = 1
""",
        "Low constant 3-3, High constant 4-4, Cart class 6-8, Cart.Total method 10-12, New function 13-13, "
        "cache constant 14-14",
    ),
    "a.rs": (
        """use std::fmt;
const MAX: u8 = 3;
#[derive(Debug)]
pub struct Cart<T>(T);
impl<T> Cart<T> {
    #[inline]
    pub fn total(&self) -> u8 { 0 }
}
mod tests {
    fn works() {}
}
""",
        "MAX constant 2-2, Cart class 3-4, Cart class 5-8, Cart.total method 6-7, works function 10-10",
    ),
    "A.java": (
        """package shop;
public class Cart {
    static final int MAX = 3;
    private int count;
    Cart() {}
    @Override
    public int total() { return 0; }
    enum Kind { A; void show() {} }
}
""",
        "Cart class 2-9, Cart.MAX constant 3-3, Cart.Cart method 5-5, Cart.total method 6-7, Cart.Kind class 8-8, "
        "Cart.Kind.show method 8-8",
    ),
    "a.c": (
        """#include <stdio.h>
#define MAX 3
typedef struct { int n; } cart;
static char *name(cart *c);
static char *name(cart *c) {
    return 0;
}
""",
        "MAX constant 2-2, cart class 3-3, name function 5-7",
    ),
    "a.cpp": (
        """namespace shop {
class Cart {
    int size() const { return 0; }
};
template <typename T>
T &pick(T &a) { return a; }
int Cart::total() { return 1; }
}
""",
        "Cart class 2-4, Cart.size method 3-3, pick function 5-6, Cart.total method 7-7",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_units_have_exact_lines(path):
    text, expected = SAMPLES[path]
    assert ", ".join(f"{u.name} {u.kind} {u.first}-{u.last}" for u in outline(path, text)) == expected


def test_a_signature_is_one_line_without_the_body():
    signatures = {unit.name: unit.signature for path in ("a.py", "a.ts") for unit in outline(path, SAMPLES[path][0])}
    assert signatures["price"] == "async def price( item, )"
    assert signatures["total"] == "total = async (items: Item[]) =>"


def test_what_a_main_block_assigns_is_not_a_constant():
    units = outline("a.py", 'if __name__ == "__main__":\n    cart = load()\n    print(cart)\n')
    assert [(unit.kind, unit.first, unit.last) for unit in units] == [("window", 1, 3)]


@given(st.lists(st.sampled_from(["", "  ", "words", "a\x0cb"]), max_size=150))
def test_windows_cover_every_line_of_text_once(lines):
    units = outline("notes.md", "\n".join(lines))
    covered = [line for unit in units for line in range(unit.first, unit.last + 1)]
    assert len(covered) == len(set(covered))
    assert {number for number, line in enumerate(lines, 1) if line.strip()} <= set(covered)
    assert all(unit.last - unit.first < RANGE_LINES for unit in units)


@settings(max_examples=300)
@given(st.sampled_from(list(SAMPLES)), st.integers(0, 400), st.integers(0, 60))
def test_the_outline_of_broken_code_stays_within_the_file(path, start, length):
    text = SAMPLES[path][0][:start] + SAMPLES[path][0][start + length :]
    assert all(1 <= unit.first <= unit.last <= len(text.splitlines()) for unit in outline(path, text))


def test_a_definition_beside_a_syntax_error_is_still_outlined():
    assert "total" in [unit.name for unit in outline("cart.py", "def total():\n    return 1\n\n\ndef broken(:\n")]
