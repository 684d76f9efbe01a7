class LightRows:
    n_rows: int
    total: float
    radius: float
