"""Replays the decisions of a chain whose signatures hold, and checks who approved them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from seal.kernel import receipts
from seal.kernel.refusal import Refusal
from seal.kernel.signed_approvals import CHANNEL, check_proof
from seal.kernel.strict_json import JsonObject
from seal.kernel.wire import member

_POLICIES_KEPT = 64


class Replays:
    """Give it each signed record of one session after another. `policy_of` returns a checked document or raises."""

    def __init__(self, policy_of: Callable[[str], object], approvers: Sequence[JsonObject] | None) -> None:
        self.replayed: Counter[str] = Counter()
        """By action."""
        self.without_values = 0
        self.approvals: Counter[str] = Counter()
        """What approvers' signatures showed, in words."""
        self.clients_answers = 0
        self._policy = lru_cache(_POLICIES_KEPT)(lambda digest: receipts.load_policy(policy_of(digest)))
        self._approvers = approvers
        self._approved: dict[str, object] = {}

    def __call__(self, fields: JsonObject, values: JsonObject) -> None:
        if fields["kind"] == "grant":
            self._approved.clear()
        elif fields["kind"] == "decision":
            receipts.require_decision_members(fields)
            if receipts.check_replay(fields, self._policy(fields["policy"]), values):
                self.replayed[fields["action"]] += 1
            else:
                self.without_values += 1
            self._check_approval(fields)

    def _check_approval(self, fields: JsonObject) -> None:
        approval = member(fields["inputs"], "approval")
        approval_id, call = str(approval.get("id")), (fields["tool"], fields["commitments"].get("arguments"))
        if approval.get("state") == "continuing" and self._approved.get(approval_id) == call:
            return  # A further leg of a call for which an approver signed earlier in this session.
        words = approval_in_words(fields, self._approvers)
        if words and fields["action"] == "ALLOW":
            if approval_id in self._approved:
                cause = "an approver's one signature is given for a second call"
                raise Refusal("approval_reused", cause, "Do not take this call as approved by that person.")
            self._approved[approval_id] = call
            self.approvals[words] += 1
        self.clients_answers += member(fields, "by").get("channel") == "client"


def approval_in_words(fields: JsonObject, approvers: Sequence[JsonObject] | None) -> str | None:
    """What an approver's signature on a decision shows, if it has one. Raises a Refusal if it needs one."""
    if approvers is None and "proof" not in fields and fields["inputs"].get("channel") != CHANNEL:
        return None
    words = check_proof(fields, approvers)
    return words if "proof" in fields else None
