"""The TLS context for a server and a credential."""

from __future__ import annotations

import re
import ssl
import tempfile
from contextlib import suppress

from .._access.access import Credential, Trust
from .._errors import KubeError

CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
# kubectl ignores blank lines in a PEM block, but OpenSSL takes one for the end of the block's headers.
BLANK_LINES = re.compile(r"^[ \t\r]*\n", re.MULTILINE)
# Like kubectl, trust any certificate of the CA file, even an intermediate one. Python 3.9 has no name for the flag.
VERIFY_X509_PARTIAL_CHAIN = 0x80000


def tls_context(trust: Trust, credential: Credential) -> ssl.SSLContext:
    # We avoid create_default_context(), whose strict mode refuses the CAs of older clusters from Python 3.13 on.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_flags |= VERIFY_X509_PARTIAL_CHAIN
    # urllib3 then checks the host name itself. urllib3 1.x cannot have OpenSSL check an IP address.
    context.check_hostname = False
    if not trust.verify:
        context.verify_mode = ssl.CERT_NONE
    elif not trust.authorities:
        _load_system_store(context, *trust.store)
    else:
        _load_authorities(context, trust)
    if credential.certificate:
        _load_client_certificate(context, credential)
    return context


def _load_authorities(context: ssl.SSLContext, trust: Trust) -> None:
    """Like kubectl, this skips a broken certificate and uses the others."""
    for certificate in CERTIFICATE.findall(BLANK_LINES.sub("", trust.authorities)):
        with suppress(ssl.SSLError, ValueError, TypeError):
            context.load_verify_locations(cadata=certificate)
    if not context.cert_store_stats()["x509"]:
        raise KubeError(f"Could not use {trust.source}: it holds no certificate in PEM form.")


def _load_system_store(context: ssl.SSLContext, file: str | None, folder: str | None) -> None:
    """Like load_default_certs(), but with the task's SSL_CERT_FILE and SSL_CERT_DIR instead of the process's."""
    usual = ssl.get_default_verify_paths()
    context.load_verify_locations(capath=folder or usual.openssl_capath)
    with suppress(OSError):
        context.load_verify_locations(cafile=file or usual.openssl_cafile)


def _load_client_certificate(context: ssl.SSLContext, credential: Credential) -> None:
    # OpenSSL takes a key only from a file. These files have no name, so even a killed task leaves none behind.
    with tempfile.TemporaryFile() as certificate, tempfile.TemporaryFile() as key:
        for file in (certificate, key):
            file.write(BLANK_LINES.sub("", f"{credential.certificate}\n{credential.key}\n").encode())
            file.seek(0)
        try:
            context.load_cert_chain(f"/dev/fd/{certificate.fileno()}", f"/dev/fd/{key.fileno()}", password="")
        except ssl.SSLError:
            raise KubeError(
                f"Could not use the client certificate from {credential.source}: "
                "it and its key must be PEM, must match, and must have no passphrase."
            ) from None
