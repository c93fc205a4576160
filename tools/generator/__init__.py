"""OpenAPI documents to a catalog of facts (distil), and the catalog to modules (render)."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
CATALOG = HERE / "catalog"
