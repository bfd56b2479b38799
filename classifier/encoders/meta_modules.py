"""Constructs modules whose parameters are placeholders, for weights that are assigned later."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

RANDOM_INITIALIZERS = (nn.init.kaiming_uniform_, nn.init.uniform_, Tensor.uniform_)


class _SkipRandomInitialization(TorchFunctionMode):
    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        return None if function in RANDOM_INITIALIZERS else function(*args, **(kwargs or {}))


@contextmanager
def skip_initialization() -> Iterator[None]:
    """Create parameters on the meta device, and skip their random initialization.

    Initializing a meta tensor has no effect, except that it imports SymPy, which is slow.
    """
    with torch.device("meta"), _SkipRandomInitialization():
        yield
