"""The kernels that grow random trees on binned columns, for classes and for amounts."""
