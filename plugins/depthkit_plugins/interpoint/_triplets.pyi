from depthkit import Array

def count_greatest(
    pairs: Array, to_rows: Array, to_columns: Array, adds: bool = False
) -> Array: ...
def count_shortest_on_line(
    ordered: Array, errors: Array, points: Array, point_errors: Array, starts: Array
) -> Array: ...
