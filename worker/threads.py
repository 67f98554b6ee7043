"""These functions limit libraries' threads, since processes and requests share the cores."""

import threading

import cv2
import pillow_heif
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lookalike import cores


def use_one_thread() -> None:
    cores.use(1)
    limit_library_threads()


def limit_library_threads() -> None:
    cv2.setNumThreads(cores.count())  # Its pool serves one caller; others work by themselves.
    pillow_heif.options.DECODE_THREADS = 1
    threadpool_limits(1)
    # Its default lock spans processes: a named semaphore, which a killed child would leak.
    tqdm.set_lock(threading.RLock())
