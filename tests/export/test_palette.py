from types import SimpleNamespace

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.markers import MarkerStyle

from archclust.export import legends


def test_a_hundred_colors_differ_and_show_on_white():
    colors = legends.colors(100)
    assert len({*colors, legends.NOISE_COLOR, legends.LEFT_OUT_COLOR}) == 102
    luminance = np.array([to_rgb(color) for color in colors]) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert (1.05 / (luminance + 0.05)).min() > 1.8


def test_a_color_does_not_depend_on_k():
    assert all(legends.colors(k) == legends.colors(250)[:k] for k in (0, 1, 6, 7, 100))
    assert len(legends.colors(250)) == 250


def test_markers_are_filled_and_known_to_qgis():
    markers = legends.markers(20)
    assert len(markers) == 20
    assert all(MarkerStyle(code).is_filled() and legends.QGIS_SHAPES[code] for code in markers)


def test_names():
    assert legends.cluster_names(SimpleNamespace(k=2, names=None)) == ["Cluster 1", "Cluster 2"]
    assert legends.cluster_names(SimpleNamespace(k=1, names=("Jemez",))) == ["Jemez"]
