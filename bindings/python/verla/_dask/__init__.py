"""Lazy results for Dask arrays, with Verla on each worker. Imported when the first one is passed."""
