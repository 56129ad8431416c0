"""Encryption at rest, with the key in a file apart from the database."""

import hashlib
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from device.storage import StorageError
from service.files import write_atomically
from service.store.database import Database

KEY_BYTES, NONCE_BYTES = 32, 12

# The purposes that are sealed for a person, given their ID. What is stored opens only under these words.
FACE_OF = "face of {}".format
LIT_FACE_OF = "lit face of {}".format
CROPS_OF = "crops of {}".format
PIN_OF = "PIN of {}".format


class Vault:
    """The key is read on first use, so cards still open the door if it is lost."""

    def __init__(self, key_file: Path, database: Database) -> None:
        self._key_file, self._database = key_file, database
        self._loaded: tuple[AESGCM, str] | None = None

    def seal(self, plain: bytes, purpose: str) -> bytes:
        """Call within the transaction that stores it. `purpose` binds the result to its row."""
        cipher, fingerprint = self._key(create=True)
        if self._database.setting("key_fingerprint") is None:
            self._database.set_setting("key_fingerprint", fingerprint)
        nonce = os.urandom(NONCE_BYTES)
        return nonce + cipher.encrypt(nonce, plain, purpose.encode())

    def open(self, sealed: bytes, purpose: str) -> bytes:
        cipher, _ = self._key(create=False)
        try:
            return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], purpose.encode())
        except (InvalidTag, ValueError) as error:
            self._database.suspect()
            raise StorageError(
                "record_damaged", f"The stored {purpose} is damaged. Enrol or set it again."
            ) from error

    def check_key(self) -> None:
        """Raises unless the key is that of whatever has been sealed."""
        if self._database.setting("key_fingerprint"):
            self._key(create=False)

    def _key(self, *, create: bool) -> tuple[AESGCM, str]:
        if self._loaded is None:
            expected = self._database.setting("key_fingerprint")
            if create and expected is None and not self._key_file.exists():
                self._key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(self._key_file, os.urandom(KEY_BYTES))
            remedy = "Put the original back, or name it in GATELIGHT_KEY_FILE."
            try:
                key = self._key_file.read_bytes()
            except OSError as error:
                message = f"Cannot read the data key {self._key_file}: {error.strerror}. {remedy}"
                raise StorageError("key_missing", message) from error
            fingerprint = hashlib.sha256(b"fingerprint" + key).hexdigest()[:16]
            if len(key) != KEY_BYTES or expected not in (None, fingerprint):
                message = (
                    f"{self._key_file} is not the {KEY_BYTES}-byte key of {self._database.path}. {remedy}"
                )
                raise StorageError("key_wrong", message)
            self._loaded = AESGCM(key), fingerprint
        return self._loaded
