"""Entropy, cross-entropy and KL divergence, with the same code and rules as the `xent` command."""

from typing import TYPE_CHECKING

from xentcli.errors import XentError

if TYPE_CHECKING:
    from xentcli.api import (
        cross_entropy,
        drift,
        entropy,
        fit_temperature,
        information_gain,
        jensen_shannon,
        kl_divergence,
        log_loss,
        mutual_information,
        perplexity,
        self_information,
        softmax,
    )

__version__ = "0.2.0"
__all__ = [
    "XentError",
    "cross_entropy",
    "drift",
    "entropy",
    "fit_temperature",
    "information_gain",
    "jensen_shannon",
    "kl_divergence",
    "log_loss",
    "mutual_information",
    "perplexity",
    "self_information",
    "softmax",
]


def __getattr__(name: str) -> object:
    # The API needs numpy, which `xent --help` must not wait for.
    if name not in __all__:
        raise AttributeError(f"module 'xentcli' has no attribute {name!r}")
    from xentcli import api

    globals()[name] = function = getattr(api, name)
    return function


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
