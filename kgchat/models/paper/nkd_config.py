"""The shape of the paper's NKD. The preset explains each value."""

from typing import Literal

from kgchat.settings import Settings


class PaperNkdConfig(Settings):
    variant: Literal["ori", "gated", "atte", "lstm", "hred"]
