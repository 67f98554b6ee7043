"""This package has retrieval metrics, and the protocols that measure a method with them."""

from lookalike.errors import InvalidInputError
from lookalike.evaluation.feedback import Feedback
from lookalike.evaluation.invariance import Invariance
from lookalike.evaluation.judged import Judged
from lookalike.evaluation.objects import Objects
from lookalike.evaluation.occlusion import Occlusion
from lookalike.evaluation.originals import Originals
from lookalike.evaluation.protocol import EvaluationProtocol
from lookalike.evaluation.standard import Standard
from lookalike.evaluation.tags import Tags

PROTOCOLS: dict[str, EvaluationProtocol] = {
    protocol.name: protocol
    for protocol in (
        Standard(),
        Occlusion(),
        Invariance(),
        Feedback(),
        Tags(),
        Originals(),
        Objects(),
        Judged(),
    )
}


def protocol_named(name: str) -> EvaluationProtocol:
    if name not in PROTOCOLS:
        raise InvalidInputError(
            f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}."
        )
    return PROTOCOLS[name]
