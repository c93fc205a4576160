"""A throwaway certificate authority."""

import datetime
import ipaddress
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

SERVER_NAME = "api.cluster.invalid"
SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)


class KeyPair(NamedTuple):
    certificate: Path
    key: Path


class Authority:
    """With `has_key_identifiers=False` it is like the CAs of older clusters, which Python rejects from 3.13 on."""

    def __init__(self, directory: Path, *, has_key_identifiers: bool = True) -> None:
        self._directory, self._has_key_identifiers = directory, has_key_identifiers
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _subject(f"CA of {directory.name}")
        constraints = x509.BasicConstraints(ca=True, path_length=None)
        self.certificate, self.key = self._sign("ca", self._name, self._key, constraints)

    def issue(self, user: str, group: str = "local") -> KeyPair:
        """A certificate that serves loopback and also identifies a client."""
        names = x509.SubjectAlternativeName(
            [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName(SERVER_NAME)]
        )
        return self._sign(user, _subject(user, group), ec.generate_private_key(ec.SECP256R1()), names)

    def _sign(
        self, stem: str, subject: x509.Name, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
    ) -> KeyPair:
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = (
            x509.CertificateBuilder(self._name, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - day)
            .not_valid_after(now + 30 * day)
            .add_extension(extension, critical=key is self._key)
        )
        for key_extension in self._make_key_extensions(key):
            builder = builder.add_extension(key_extension, critical=False)
        certificate = builder.sign(self._key, hashes.SHA256())
        pem = serialization.Encoding.PEM
        pair = KeyPair(self._directory / f"{stem}.crt", self._directory / f"{stem}.key")
        pair.certificate.write_bytes(certificate.public_bytes(pem))
        pair.key.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        )
        return pair

    def _make_key_extensions(self, key: ec.EllipticCurvePrivateKey) -> list[x509.ExtensionType]:
        if not self._has_key_identifiers:
            return []
        if key is not self._key:
            return [x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())]
        return [x509.SubjectKeyIdentifier.from_public_key(key.public_key()), SIGNS_CERTIFICATES]


def _subject(common_name: str, organisation: str = "local") -> x509.Name:
    return x509.Name(
        [
            x509.NameAttribute(NameOID.COMMON_NAME, common_name),
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, organisation),
        ]
    )
