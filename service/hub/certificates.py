"""The hub's certificate authority. TLS only guards the broker; what a message may do rests on signatures."""

import ipaddress
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from service.files import write_atomically

VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)  # A door that boots without the time must connect to get it.
LIFE, AUTHORITY_LIFE = timedelta(days=3 * 365), timedelta(days=40 * 365)
RENEW_WITHIN, WARN_WITHIN = timedelta(days=365), timedelta(days=90)
_OTHER_USES = (
    "digital_signature",
    "content_commitment",
    "key_encipherment",
    "data_encipherment",
    "key_agreement",
    "encipher_only",
    "decipher_only",
)


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def key_pem(key: ec.EllipticCurvePrivateKey) -> str:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def read_key(file: Path) -> ec.EllipticCurvePrivateKey:
    key = load_pem_private_key(file.read_bytes(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key


def expiry(certificate: str) -> datetime:
    return x509.load_pem_x509_certificate(certificate.encode()).not_valid_after_utc


def names_in(certificate: str) -> set[str]:
    extensions = x509.load_pem_x509_certificate(certificate.encode()).extensions
    return {
        str(name.value)
        for found in extensions
        if isinstance(found.value, x509.SubjectAlternativeName)
        for name in found.value
    }


class Authority:
    def __init__(self, folder: Path) -> None:
        self._key = read_key(folder / "authority.key")
        self.pem = (folder / "authority.crt").read_text("ascii")
        self._own = x509.load_pem_x509_certificate(self.pem.encode())

    @staticmethod
    def create(folder: Path, now: datetime) -> None:
        key, name = new_key(), _name("Gatelight hub authority")
        usage = x509.KeyUsage(**dict.fromkeys(_OTHER_USES, False), key_cert_sign=True, crl_sign=True)
        certificate = (
            _draft(name, name, key.public_key(), x509.random_serial_number(), now + AUTHORITY_LIFE)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(usage, critical=True)
            .sign(key, hashes.SHA256())
        )
        write_atomically(folder / "authority.key", key_pem(key).encode())
        write_atomically(folder / "authority.crt", certificate.public_bytes(Encoding.PEM))

    def issue(
        self,
        account: str,
        key: CertificatePublicKeyTypes,
        serial: int,
        now: datetime,
        hosts: Collection[str] = (),
    ) -> str:
        """For a client, or with `hosts` for the broker: no door's certificate can pose as the broker's."""
        purpose = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
        draft = (
            _draft(_name(account), self._own.subject, key, serial, now + LIFE)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False
            )
        )
        if hosts:
            draft = draft.add_extension(
                x509.SubjectAlternativeName(map(_host_name, sorted(hosts))), critical=False
            )
        return draft.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM).decode()

    def renew(self, certificate: str, now: datetime) -> str:
        """A client's, for the same key and under the same serial, so that one revocation covers them all."""
        old = x509.load_pem_x509_certificate(certificate.encode())
        account = str(old.subject.get_attributes_for_oid(NameOID.COMMON_NAME)[0].value)
        return self.issue(account, old.public_key(), old.serial_number, now)

    def revocation_list(self, serials: Iterable[int]) -> bytes:
        """It lasts as long as the authority, since a lapsed list would shut every door out."""
        revoked = [x509.RevokedCertificateBuilder(serial, VALID_FROM).build() for serial in serials]
        draft = x509.CertificateRevocationListBuilder(
            self._own.subject, VALID_FROM, self._own.not_valid_after_utc, [], revoked
        )
        return draft.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _draft(
    subject: x509.Name, issuer: x509.Name, key: CertificatePublicKeyTypes, serial: int, until: datetime
) -> x509.CertificateBuilder:
    draft = x509.CertificateBuilder(issuer, subject, key, serial, VALID_FROM, until)
    return draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
