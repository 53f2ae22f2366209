"""The people whose signature a route can require."""

from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.store.layout import DataFolder


def pin_approvers(data: DataFolder, names: list[str]) -> list[JsonObject]:
    """The public keys of enrolled approvers, as a route keeps them."""
    if names:
        raise Refusal(
            "approver_unknown", f'no approver "{names[0]}" is enrolled in {data.root}', "Leave out --approver."
        )
    return []
