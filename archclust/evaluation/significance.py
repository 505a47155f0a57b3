"""The level at which every test claims a finding, and how a p-value is printed."""

LEVEL = 0.05


def p_text(p_value: float) -> str:
    """Two digits, and three where two would hide which side of the level it is on.

    Examples
    --------
    >>> p_text(0.3216), p_text(0.0504), p_text(0.0002)
    ('p = 0.32', 'p = 0.0504', 'p < 0.001')
    """
    digits = 3 if 0.9 * LEVEL < p_value < 1.1 * LEVEL else 2
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{digits}g}"
