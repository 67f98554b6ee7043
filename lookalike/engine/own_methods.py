"""`engine.own_methods` adds and removes the methods that the owner supplies as files."""

import hashlib
import os
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Literal

from lookalike import charsets, spreadsheets
from lookalike.derived import collection_methods, imported_vectors
from lookalike.engine.service import Service
from lookalike.errors import InvalidInputError, MethodError, NotFoundError
from lookalike.jobs.queue import Job
from lookalike.methods import Cost, Method, features
from lookalike.methods.own import ModelSettings, OnnxModel
from lookalike.methods.probing import probe_picture
from lookalike.spreadsheets import Readable

File = str | os.PathLike[str] | IO[bytes]


class OwnMethods(Service):
    """This service manages methods that need no code: imported vectors, and ONNX models."""

    def export_vectors(self, collection: str, method: str, file: File) -> int:
        """Write a .npz file with the arrays `paths` and `vectors`, and return their length.

        >>> engine.own_methods.export_vectors("holiday", "legendre", "shapes.npz")
        6
        """
        with self._reading(collection) as (db, collection_id):
            found = imported_vectors.gather(db, collection_id, self._backend.methods[method])
        with _opened(file, "wb") as stream:
            found.write(stream)
        return len(found.paths)

    def import_vectors(self, collection: str, method: str, file: File) -> tuple[int, list[Job]]:
        """Make such a file a method with cosine distance, or add it to the one of that name.

        A picture that has a vector keeps it, and a file that gives it another is refused.
        Returns how many different pictures the file names, and any job that indexes them.

        >>> numpy.savez("mine.npz", paths=["0.jpg", "city/4.jpg"], vectors=[[1, 0], [1, 1]])
        >>> count, (job,) = engine.own_methods.import_vectors("holiday", "mine", "mine.npz")
        >>> count, engine.jobs.wait(job.id).state
        (2, 'done')
        """
        with _opened(file, "rb") as stream:
            count = imported_vectors.import_(self._backend, collection, method, stream)
        job_ids = collection_methods.add(self._backend, collection, [method])
        return count, list(map(self._job, job_ids))

    def add_model(self, model: File, settings: Readable) -> Method:
        """Make an ONNX file a method, which any collection can then be indexed with.

        >>> settings = b'name = "tiny"\\nsize = 8\\nmean = 0.5\\ndeviation = 0.5'
        >>> engine.own_methods.add_model(tiny_model(), settings).shape
        (3,)
        """
        stated = ModelSettings.parse(charsets.decode(spreadsheets.read_bytes(settings)).text)
        self._backend.methods.check_new_name(stated.name)
        with _opened(model, "rb") as stream:
            data = stream.read()
        digest = hashlib.sha256(data)
        digest.update(stated.model_dump_json().encode())
        method = OnnxModel(stated, digest.hexdigest()[:16], lambda: data)
        try:
            if method.shape[0] > imported_vectors.MAX_LENGTH:
                raise InvalidInputError(
                    f"That output has over {imported_vectors.MAX_LENGTH:,} numbers."
                )
            started = time.process_time()
            features.describe(method, probe_picture(method.side))
        except MethodError as error:
            raise InvalidInputError(
                f"The model can't be run. It must be one ONNX file, with its weights. "
                f"{error.__cause__ or error}"
            ) from error
        method.cost = Cost(0, time.process_time() - started)
        with self._backend.writing():
            self._backend.methods.check_new_name(stated.name)
            self._backend.method_store.add(method, stated, data)
        return method

    def remove(self, name: str) -> None:
        """Delete an added method, with its vectors in every collection. Its evaluations stay.

        >>> settings = b'name = "tiny"\\nsize = 8\\nmean = 0.5\\ndeviation = 0.5'
        >>> engine.own_methods.remove(engine.own_methods.add_model(tiny_model(), settings).name)
        """
        if not (added := [each for each in self._backend.methods.own if each.name == name]):
            raise NotFoundError(f"You have added no vectors or model named {name!r}.")
        collection_methods.stop_everywhere(self._backend, name)
        imported_vectors.forget(self._backend, added[0])


def _opened(file: File, mode: Literal["rb", "wb"]) -> AbstractContextManager[IO[bytes]]:
    return Path(file).open(mode) if isinstance(file, str | os.PathLike) else nullcontext(file)
