"""Parallelism comes from processes and requests, so each library keeps to one thread."""

import threading

import cv2
import pillow_heif
from threadpoolctl import threadpool_limits
from tqdm import tqdm


def use_one_thread() -> None:
    cv2.setNumThreads(0)
    pillow_heif.options.DECODE_THREADS = 1
    threadpool_limits(1)
    # Its default lock spans processes: a named semaphore, which a killed child would leak.
    tqdm.set_lock(threading.RLock())
