"""Dtypes, storage forms, views and device capabilities. Imports no other layer."""
