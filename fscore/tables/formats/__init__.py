"""One reader for each format. Each gives a grid of cells that have no meaning yet."""
