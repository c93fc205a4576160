from importlib.machinery import SourceFileLoader

from .plugin_utils._runtime_sources import install_cached_importer

# Python's own loader, as in the tests, keeps compiled code by itself.
if not isinstance(__spec__.loader, SourceFileLoader):
    install_cached_importer()
