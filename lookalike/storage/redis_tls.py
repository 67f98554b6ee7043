"""This module makes every client check certificates for `rediss://`, which kombu doesn't."""

from urllib.parse import parse_qsl, urlencode, urlsplit


def with_certificate_checks(url: str) -> str:
    """Return the URL with both TLS checks stated.

    Only `ssl_cert_reqs=none` or `ssl_check_hostname=false` in the URL turns a check off.
    """
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    query = dict(parse_qsl(parts.query))
    checks_issuer = query.get("ssl_cert_reqs", "").lower() not in {"none", "cert_none"}
    checks_name = checks_issuer and query.get("ssl_check_hostname", "").lower() != "false"
    query["ssl_cert_reqs"] = "required" if checks_issuer else "none"
    query["ssl_check_hostname"] = "true" if checks_name else "false"
    return parts._replace(query=urlencode(query)).geturl()
