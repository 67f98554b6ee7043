"""These calls audit a collection's labels, and find its outliers."""

from flask import Blueprint
from pydantic import Field

from webapp.answers.audit import AuditAnswer
from webapp.answers.jobs import JobAnswer
from webapp.api.forms import Body, Form
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_audit", __name__)


class NewAudit(Body):
    method: str | None = Field(None, description="By default, the best that ranks by likeness.")


class FindingsQuery(Form):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(1000, ge=1, le=10_000, description="Of each list.")


@blueprint.post("/collections/<name>/audit")
@endpoint
def start(name: str, json: NewAudit) -> JobAnswer:
    """Start a job that looks for doubtful labels and for pictures that are like no other."""
    return JobAnswer.of(engine().audit.start(name, json.method))


@blueprint.get("/collections/<name>/audit")
@endpoint
def findings(name: str, query: FindingsQuery) -> AuditAnswer:
    """List what the last audit found, the worst first."""
    audit = engine().audit
    return AuditAnswer.of(audit.latest_job(name), audit.findings(name, query.offset, query.limit))
