"""Processes, requests and `lookalike.cores` share the cores, so libraries keep to one thread."""

import threading

import cv2
import pillow_heif
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lookalike import cores


def use_one_thread() -> None:
    cores.use(1)
    keep_libraries_to_one_thread()


def keep_libraries_to_one_thread() -> None:
    cv2.setNumThreads(0)
    pillow_heif.options.DECODE_THREADS = 1
    threadpool_limits(1)
    # Its default lock spans processes: a named semaphore, which a killed child would leak.
    tqdm.set_lock(threading.RLock())
