"""OpenCV's operations on a `UMat`, each checked against the same on the CPU."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import RANDOM, SMALL, Work, measure

# Without the second, OpenCV answers a failure by doing the work on the CPU.
os.environ |= {"OPENCV_OPENCL_DEVICE": ":GPU|CPU:0", "OPENCV_OPENCL_RAISE_ERROR": "1"}

import cv2  # noqa: E402

SIZE = (160, 120) if SMALL else (1920, 1080)
TIMES = 1 if SMALL else 10


def operation(name: str, image: Any, apply: Callable[[Any], Any]) -> Work:
    device_image = cv2.UMat(image)
    latest: list[Any] = []

    def run() -> None:
        for _ in range(TIMES):
            latest[:] = [apply(device_image)]
        cv2.ocl.finish()

    def check() -> None:
        """The two ways round differently, and an edge may move by a pixel."""
        wrong = np.mean(~(np.abs(latest[0].get().astype(float) - apply(image)) <= 2))
        if wrong > 0.02:
            raise SystemExit(f"{name}: {wrong:.1%} of the pixels differ from the CPU's")

    return Work(f"{name}, {TIMES} times", run, check)


if __name__ == "__main__":
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV does not use the device")
    coarse = RANDOM.integers(0, 256, (SIZE[1] // 12, SIZE[0] // 12, 3), np.uint8)
    colour = cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    turn = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), 20, 1.1)
    square = np.ones((7, 7), np.uint8)
    measure(
        [
            operation("Gaussian blur", colour, lambda x: cv2.GaussianBlur(x, (11, 11), 2)),
            operation("median", grey, lambda x: cv2.medianBlur(x, 5)),
            operation("bilateral filter", grey, lambda x: cv2.bilateralFilter(x, 9, 50, 50)),
            operation("Sobel", grey, lambda x: cv2.Sobel(x, cv2.CV_32F, 1, 0)),
            operation("Canny", grey, lambda x: cv2.Canny(x, 40, 100)),
            operation("erosion", grey, lambda x: cv2.erode(x, square)),
            operation("resize", colour, lambda x: cv2.resize(x, None, fx=1.5, fy=1.5)),
            operation("affine warp", colour, lambda x: cv2.warpAffine(x, turn, SIZE)),
            operation("colours to Lab", colour, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2Lab)),
            operation("equalised histogram", grey, cv2.equalizeHist),
        ]
    )
