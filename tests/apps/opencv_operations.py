"""OpenCV's operations on UMat, which use OpenCL, against the same on arrays.

`opencv_operations.py` lists them, and `opencv_operations.py NAME...` checks some. OpenCV falls back to
the CPU without a word, so the caller counts each one's launches.
"""

import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

KERNEL = np.arange(15, dtype=np.float32).reshape(3, 5) / 105
ROTATION = cv2.getRotationMatrix2D((100, 80), 20, 0.9)


def grey(image: Any) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


# Each takes two colour images and a grey one, and has the mean absolute difference that it may show.
OPERATIONS: dict[str, tuple[Callable[[Any, Any, Any], Any], float]] = {
    "add": (lambda a, b, g: cv2.add(a, b), 0),
    "absdiff": (lambda a, b, g: cv2.absdiff(a, b), 0),
    "addWeighted": (lambda a, b, g: cv2.addWeighted(a, 0.3, b, 0.6, 5), 0.1),
    "multiply": (lambda a, b, g: cv2.multiply(a, b, dtype=cv2.CV_16U), 0),
    "bitwise_xor": (lambda a, b, g: cv2.bitwise_xor(a, b), 0),
    "cvtColor-grey": (lambda a, b, g: grey(a), 0),
    "cvtColor-HSV": (lambda a, b, g: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), 0.01),
    "threshold": (lambda a, b, g: cv2.threshold(g, 120, 255, cv2.THRESH_BINARY)[1], 0),
    "flip": (lambda a, b, g: cv2.flip(a, -1), 0),
    "transpose": (lambda a, b, g: cv2.transpose(a), 0),
    "resize": (lambda a, b, g: cv2.resize(a, (301, 177)), 0.5),
    "warpAffine": (lambda a, b, g: cv2.warpAffine(a, ROTATION, (256, 192)), 0.5),
    "pyrDown": (lambda a, b, g: cv2.pyrDown(a), 0.1),
    "blur": (lambda a, b, g: cv2.blur(a, (5, 5)), 0.1),
    "GaussianBlur": (lambda a, b, g: cv2.GaussianBlur(a, (7, 7), 1.5), 0.5),
    "medianBlur": (lambda a, b, g: cv2.medianBlur(g, 5), 0),
    "bilateralFilter": (lambda a, b, g: cv2.bilateralFilter(g, 5, 30, 3), 0.6),
    "filter2D": (lambda a, b, g: cv2.filter2D(a, -1, KERNEL), 0.1),
    "Sobel": (lambda a, b, g: cv2.Sobel(g, cv2.CV_16S, 1, 0), 0),
    "erode": (lambda a, b, g: cv2.erode(g, np.ones((5, 5), np.uint8)), 0),
    "Canny": (lambda a, b, g: cv2.Canny(g, 20, 60), 0.5),
    "equalizeHist": (lambda a, b, g: cv2.equalizeHist(g), 0),
    "integral": (lambda a, b, g: cv2.integral(g), 0),
    "sumElems": (lambda a, b, g: cv2.sumElems(a), 0),
    "minMaxLoc": (lambda a, b, g: cv2.minMaxLoc(g)[:2], 0),
    "cornerHarris": (lambda a, b, g: cv2.cornerHarris(g, 3, 3, 0.04), 1e-7),
}


def check(name: str) -> None:
    operation, tolerance = OPERATIONS[name]
    cv2.ocl.setUseOpenCL(False)
    a, b = (
        cv2.resize(np.random.default_rng(n).integers(0, 256, (24, 32, 3), np.uint8), (256, 192))
        for n in (1, 2)
    )
    images = [a, b, grey(a)]
    expected = np.asarray(operation(*images), np.float64)
    cv2.ocl.setUseOpenCL(True)
    result = operation(*map(cv2.UMat, images))
    difference = np.abs(
        np.asarray(result.get() if isinstance(result, cv2.UMat) else result) - expected
    ).mean()
    assert difference <= tolerance, f"{name} differs from the CPU by {difference} on average"


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(argument)
    print(cv2.__version__ if sys.argv[1:] else "\n".join(OPERATIONS))
