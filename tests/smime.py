"""Opaque S/MIME, as Outlook sends it when "clear text" is turned off."""

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs7


def signed(envelope, content):
    signer = trustme.CA()
    certificate = x509.load_pem_x509_certificate(signer.cert_pem.bytes())
    key = serialization.load_pem_private_key(signer.private_key_pem.bytes(), None)
    builder = pkcs7.PKCS7SignatureBuilder(bytes(content))
    data = builder.add_signer(certificate, key, hashes.SHA256()).sign(
        serialization.Encoding.DER, []
    )
    kind = {"smime-type": "signed-data"}
    envelope.set_content(data, "application", "pkcs7-mime", filename="smime.p7m", params=kind)
    return envelope
