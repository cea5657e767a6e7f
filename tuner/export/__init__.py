"""Writing a saved model as ONNX, in standard operators, so that it can be scored without this package."""

from importlib.util import find_spec
from pathlib import Path

from forest import Model
from tuner.errors import UserError
from tuner.storage import check_may_replace, write_bytes
lazy from tuner.export.model import onnx_model

__all__ = ["export_model"]


def export_model(model: Model, out: Path, overwrite: bool) -> None:
    """On any failure `out` stays as it was."""
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise UserError(f"A model is exported as ONNX, so --out must name a file that ends in .onnx, not {out}.")
    if find_spec("onnx") is None:
        raise UserError("Exporting needs the onnx library. Install it with: pip install 'forest-tuner[onnx]'")
    check_may_replace(out, overwrite)
    content = onnx_model(model).SerializeToString()
    check_may_replace(out, overwrite)  # one may have appeared meanwhile
    write_bytes(out, content)
