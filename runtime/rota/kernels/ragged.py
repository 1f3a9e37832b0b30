"""Tables of different lengths in one array, as compiled loops need them."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Ragged:
    """Holds `count` tables. Table `i` is `items[i, :lengths[i]]`, and `items` grows to fit the longest."""

    def __init__(self, count: int, item_shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.items: NDArray[Any] = np.zeros((count, 1, *item_shape), dtype)
        self.lengths = np.zeros(count, np.int64)

    def __setitem__(self, index: int, table: NDArray[Any]) -> None:
        count, room, *item_shape = self.items.shape
        if len(table) > room:
            grown = np.zeros((count, len(table) * 3 // 2, *item_shape), self.items.dtype)
            grown[:, :room] = self.items
            self.items = grown
        self.items[index, : len(table)] = table
        self.lengths[index] = len(table)
