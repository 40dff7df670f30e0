"""BLAS routines through CLBlast's C interface, with the tuning that it picks."""

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_float, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from timing import RANDOM, SMALL, Work, measure, require_close

ROW_MAJOR = c_int(101)
PLAIN = c_int(111)
LIBRARY = ctypes.CDLL("libclblast.so.1")
QUEUE = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def routine(name: str, times: int, *arguments: Any) -> Callable[[], None]:
    """An `int` is a `size_t`, and an array is its buffer with an offset of 0."""

    def run() -> None:
        passed: list[Any] = []
        for argument in arguments:
            if isinstance(argument, cl_array.Array):
                passed += [c_void_p(argument.data.int_ptr), c_size_t(0)]
            else:
                passed.append(c_size_t(argument) if isinstance(argument, int) else argument)
        for _ in range(times):
            if status := getattr(LIBRARY, f"CLBlast{name}")(
                *passed, ctypes.byref(c_void_p(QUEUE.int_ptr)), None
            ):
                raise SystemExit(f"{name} failed with {status}")
        QUEUE.finish()

    return run


def operand(dtype: Any, *shape: int) -> tuple[Any, Any]:
    """On the host and on the device."""
    host = RANDOM.random(shape, dtype)
    return host, cl_array.to_device(QUEUE, host)


def gemm(name: str, dtype: Any, scalar: Any, n: int) -> Work:
    a, device_a = operand(dtype, n, n)
    b, device_b = operand(dtype, n, n)
    c = cl_array.to_device(QUEUE, np.zeros_like(a))
    run = routine(
        name, 1, ROW_MAJOR, PLAIN, PLAIN, n, n, n, scalar(1), device_a, n, device_b, n, scalar(0), c, n
    )
    tolerance = 200 * float(np.finfo(dtype).eps)
    return Work(
        f"{name.lower()}, {n} x {n}", run, lambda: require_close(c.get()[::37], a[::37] @ b, tolerance)
    )


def gemv(n: int) -> Work:
    a, device_a = operand(np.float32, n, n)
    x, device_x = operand(np.float32, n)
    y = cl_array.to_device(QUEUE, np.zeros_like(x))
    run = routine("Sgemv", 10, ROW_MAJOR, PLAIN, n, n, c_float(1), device_a, n, device_x, 1, c_float(0), y, 1)
    return Work(f"sgemv, {n} x {n}, 10 times", run, lambda: require_close(y.get(), a @ x, 1e-4))


def dot(n: int) -> Work:
    x, device_x = operand(np.float32, n)
    y, device_y = operand(np.float32, n)
    result = cl_array.empty(QUEUE, 1, np.float32)
    run = routine("Sdot", 10, n, result, device_x, 1, device_y, 1)
    return Work(
        f"sdot, {n:,}, 10 times", run, lambda: require_close(result.get(), (x * y).sum(dtype=float), 1e-4)
    )


if __name__ == "__main__":
    side = 128 if SMALL else 4096
    works = [gemm("Sgemm", np.float32, c_float, side), gemv(2 * side), dot(2 * side * side)]
    if QUEUE.device.double_fp_config:
        works.insert(1, gemm("Dgemm", np.float64, c_double, side // 2))
    measure(works)
