"""Exact answers for constant coefficients and Dirichlet walls. Axes are in the arrays' order."""

import numpy as np
from scipy.fft import dstn, idstn


def eigenvalues(shape, weights=(1, 1, 1)):
    axes = [
        weight * (2 - 2 * np.cos(np.pi * np.arange(1, n + 1) / (n + 1)))
        for n, weight in zip(shape, weights, strict=True)
    ]
    return sum(np.ix_(*axes))


def sine_answer(b, weights=(1, 1, 1)):
    return idstn(dstn(b, type=1) / eigenvalues(b.shape, weights), type=1)
