"""The cell of each site in the plane: the places that are nearer to it than to any other."""

import numpy as np
import scipy

from chalknet.arrays import Floats

_FARTHEST = 300.0
_GUARDS = 10 * np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])


def voronoi_cells(sites: Floats, middle: Floats, reach: float) -> dict[int, Floats]:
    """Outlines by site, exact within `reach` of `middle`. A site that repeats another, or is very far, has none."""
    scaled = (sites - middle) / reach
    kept = np.sort(np.unique(scaled, axis=0, return_index=True)[1])
    kept = kept[np.abs(scaled[kept]).max(axis=1) < _FARTHEST]
    if not len(kept):
        return {}
    # Four distant guards close the outer cells, and make collinear sites an ordinary case.
    diagram = scipy.spatial.Voronoi(np.vstack([scaled[kept], _GUARDS * max(np.abs(scaled[kept]).max(), 1)]))
    cells = {}
    for site, region in zip(kept.tolist(), diagram.point_region, strict=False):
        corners = diagram.vertices[diagram.regions[region]]
        across, up = (corners - scaled[site]).T
        cells[site] = middle + reach * corners[np.argsort(np.arctan2(up, across))]
    return cells
