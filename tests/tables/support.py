import numpy as np

from cutline.tables.chunk import Chunk
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table


def read(data, wanted=(), **options):
    """Each column as a list: floats or None for numbers and dates, folded text for categories."""
    form = ReadOptions(**options)
    source = open_source(data, form, wanted)
    chunk = Chunk.joined(list(read_table(source, form, infer=source.names).chunks(source.names)))
    cells = {
        name: [None if np.isnan(x) else x for x in values] for name, values in chunk.numbers.items()
    }
    return cells | {name: text.map(str, object).tolist() for name, text in chunk.texts.items()}
