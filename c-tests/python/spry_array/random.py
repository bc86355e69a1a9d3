"""Random numbers. Each draw takes the array that `state` makes, and advances it."""

from ._operations import random_bits as bits
from ._operations import random_integers as integers
from ._operations import random_normal as normal
from ._operations import random_state as state
from ._operations import random_uniform as uniform
