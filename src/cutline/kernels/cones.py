"""Cut a convex cone of weight vectors in two, along one row's hyperplane.

A cone is the list of its corners: unit vectors, of which every member is a positive mix. Each
corner has a bit set for every facet that it lies on. That is all it takes to find the edges.
"""

import numpy as np

from cutline.kernels.jit import step
from cutline.kernels.simd import count_bits


@step
def _is_edge(facets: np.ndarray, a: int, b: int, dimension: int) -> bool:
    """Whether two corners are joined: no third lies on all the facets that they share."""
    shared = facets[a] & facets[b]
    if count_bits(shared) < dimension - 2:
        return False
    if min(count_bits(facets[a]), count_bits(facets[b])) == dimension - 1:
        return True  # At a corner with no facet to spare, every such pair is an edge.
    lying_on_them = 0
    for corner in range(len(facets)):
        lying_on_them += facets[corner] & shared == shared
    return lying_on_them == 2


@step
def _put(corners: np.ndarray, facets: np.ndarray, at: int, corner: np.ndarray, bits: int) -> None:
    for k in range(len(corner)):
        corners[at, k] = corner[k]
    facets[at] = bits


@step
def free_facet_bit(facets: np.ndarray) -> int:
    """A bit that no facet of this cone uses, or 0 if all 64 are taken."""
    taken = 0
    for bits in facets:
        taken |= bits
    return ~taken & (taken + 1)


@step
def find_rim(
    corners: np.ndarray,
    facets: np.ndarray,
    heights: np.ndarray,
    new_facet: int,
    rim: np.ndarray,
    rim_facets: np.ndarray,
    below: np.ndarray,
) -> int:
    """Fill in the corners that lie in the cutting plane, and count them; -1 if there is no room.

    `heights` holds each corner's height above the plane, exactly 0 for those in it.
    """
    count, lows, dimension = 0, 0, corners.shape[1]
    for a in range(len(corners)):
        below[lows] = a
        lows += heights[a] < 0
        if heights[a] == 0:
            _put(rim, rim_facets, count, corners[a], facets[a] | new_facet)
            count += 1
    for a in range(len(corners)):
        for b in below[: lows if heights[a] > 0 else 0]:
            if _is_edge(facets, a, b, dimension):
                if count == len(rim):
                    return -1
                _crossing(corners[a], heights[a], corners[b], heights[b], rim[count])
                rim_facets[count] = facets[a] & facets[b] | new_facet
                count += 1
    return count


@step
def _crossing(high: np.ndarray, up: float, low: np.ndarray, down: float, point: np.ndarray) -> None:
    square = 0.0
    for k in range(len(point)):
        point[k] = up * low[k] - down * high[k]
        square += point[k] * point[k]
    scale = 1 / np.sqrt(square)
    for k in range(len(point)):
        point[k] *= scale


@step
def write_half(
    corners: np.ndarray,
    facets: np.ndarray,
    heights: np.ndarray,
    side: float,
    rim: np.ndarray,
    rim_facets: np.ndarray,
    into: np.ndarray,
    into_facets: np.ndarray,
) -> int:
    """Write the corners of the half above (side 1) or below (-1) the plane, and count them."""
    count = 0
    for a in range(len(corners)):
        _put(into, into_facets, count, corners[a], facets[a])
        count += heights[a] * side > 0
    for a in range(len(rim)):
        _put(into, into_facets, count + a, rim[a], rim_facets[a])
    return count + len(rim)
