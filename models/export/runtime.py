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

# One pool of working memory for all networks, so that each finds it still in the processor's cache.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    None,
)


def open_session(model: bytes | Path) -> Session:
    """Load a model that runs on its caller's thread. Several threads may run it at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised anyway
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # a layout planned ahead touches more memory than reuse does
    return Session(model, options, providers=["CPUExecutionProvider"])
