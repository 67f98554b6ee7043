"""Parallelism comes from processes and requests, so each library keeps to one thread."""

import cv2
import pillow_heif
from threadpoolctl import threadpool_limits


def use_one_thread() -> None:
    cv2.setNumThreads(0)
    pillow_heif.options.DECODE_THREADS = 1
    threadpool_limits(1)
