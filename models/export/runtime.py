"""The one place where ONNX Runtime is imported and set up."""

import os
from pathlib import Path
from typing import TypeAlias

# Its official builds report to Microsoft and keep a device ID, unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as _native

Session: TypeAlias = onnxruntime.InferenceSession
UNSUPPORTED_MODEL = (_native.NotImplemented, _native.InvalidGraph)  # as when a build lacks a kernel


def open_session(model: bytes | Path, threads: int = 1) -> Session:
    """Load a model on the CPU. The session's `run` may be called from several threads at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised anyway
    # A terminal idles most of the day, and spinning workers would keep its cores hot.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return Session(model, options, providers=["CPUExecutionProvider"])
