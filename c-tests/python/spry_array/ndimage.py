"""What spry has of `scipy.ndimage`."""

from ._operations import gaussian_filter, uniform_filter
