"""Scoring an exported model with onnxruntime."""

import numpy as np


def score(file: str, *batches: dict[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
    """Each batch's outputs, by name."""
    import onnxruntime

    session = onnxruntime.InferenceSession(file)
    names = [output.name for output in session.get_outputs()]
    return [dict(zip(names, session.run(names, inputs), strict=True)) for inputs in batches]
