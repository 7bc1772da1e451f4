"""Keeps C++ objects in Python's objects through many collections."""

import items

capsules = [items.make(number) for number in range(50_000)]
assert items.peak_after_churn() < 100
assert [items.id_of(capsule) for capsule in capsules] == list(range(50_000))
