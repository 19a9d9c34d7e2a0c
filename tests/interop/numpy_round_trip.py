"""Sends NumPy's arrays through the DLPack example. Usage: numpy_round_trip.py LIBRARY"""

import math
import sys
import unittest
from typing import Any

from gelu_binding import Library

try:
    import numpy as np
except ImportError:
    print("Skipped: NumPy is not installed.")
    sys.exit(77)
if np.lib.NumpyVersion(np.__version__) < "2.3.0":
    print("Skipped: this needs NumPy 2.3 or later.")
    sys.exit(77)


class Unversioned:
    """Speaks only the DLPack of before 1.0, as JAX does."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **_: Any) -> Any:
        return self.tensor.__dlpack__()


class RoundTrip(unittest.TestCase):
    library = Library(sys.argv[1])

    def setUp(self) -> None:
        self.x = np.linspace(-2, 2, 12, dtype=np.float32).reshape(3, 4).copy()

    def check(self, result: Any, x: Any) -> None:
        expected = x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2
        np.testing.assert_allclose(np.from_dlpack(result), expected, rtol=1e-5)

    def test_read_only_views_are_imported(self) -> None:
        self.x.flags.writeable = False
        for view in (self.x, self.x.T, self.x[::-1, ::2], np.broadcast_to(self.x[0], (5, 4))):
            self.check(self.library.gelu(view), view)

    def test_results_are_writable_and_shared(self) -> None:
        result = self.library.gelu(self.x)
        np.from_dlpack(result)[1, 2] = 7
        self.assertEqual(np.from_dlpack(result)[1, 2], 7)

    def test_the_older_form_works_both_ways(self) -> None:
        self.check(Unversioned(self.library.gelu(Unversioned(self.x))), self.x)

    def test_inputs_are_let_go_even_if_refused(self) -> None:
        doubles = self.x.astype(np.float64)
        before = sys.getrefcount(self.x), sys.getrefcount(doubles)
        self.library.gelu(self.x).__dlpack__()
        self.assertRaises(RuntimeError, self.library.gelu, doubles)
        self.assertEqual((sys.getrefcount(self.x), sys.getrefcount(doubles)), before)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
