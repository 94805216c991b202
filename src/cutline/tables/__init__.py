"""Files and frames to typed columns.

`formats/` turns each kind of input into a `Source` of raw cells. `cells/` says what one cell
means. `reading` types every column over all rows and gives a `Table`, whose chunks are arrays.
"""
