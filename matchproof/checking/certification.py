"""The one way in which a certificate becomes a proof."""

import json

from matchproof.checking.verdict import Proof
from matchproof.theory.kernel.certificate import Certificate, replay
from matchproof.theory.language.claim import Claim


def replayed(claim: Claim, certificate: Certificate) -> Proof:
    """The proof, once the kernel has replayed the very JSON that the report will hold."""
    certificate = json.loads(json.dumps(certificate))
    return Proof(certificate, replay(claim, certificate))
