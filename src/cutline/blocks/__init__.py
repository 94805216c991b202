"""One map-reduce over blocks of rows. Callers never know where the blocks are, or who reads them.

Work is written once, as a function from a block to a value that adds. Blocks are cut without
regard to the number of threads and added in a fixed order, so results repeat bit for bit.
"""

from cutline.blocks.passes import Blocks, Runner, row_ranges

__all__ = ["Blocks", "Runner", "row_ranges"]
