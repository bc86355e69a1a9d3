"""What spry has of `scipy.special`."""

from ._operations import erf, expit, log_softmax, logsumexp, sinc, softmax
