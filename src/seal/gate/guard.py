"""The way of a guarded call: judge, ask, record, forward.

`_carry_out` is the only place from which a guarded call is sent, and only after its ALLOW is durable.
"""

import os

from seal.gate.conditions import Conditions
from seal.gate.decisions import Decider, Decision
from seal.gate.desk import Desk
from seal.gate.evidence import Evidence, new_salt
from seal.gate.link import Clearance, Link
from seal.gate.permissions import Permissions
from seal.gate.streams import warn
from seal.kernel import limits, wire
from seal.kernel.approvals import Approval, Approvals, Call, Continuation, Reply, Via, read_reply
from seal.kernel.durations import format_duration
from seal.kernel.frames import CALL_MEMBERS
from seal.kernel.pins import Pins
from seal.kernel.policy.judge import Policy
from seal.kernel.prompt import build_form
from seal.kernel.question import Question
from seal.kernel.reasons import answered_by_no_person
from seal.kernel.records import Entry, Record
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject, digest
from seal.kernel.verdict import ApprovalState
from seal.store import route_notes
from seal.store.clock import local_time, steady_ms, wall_ms
from seal.store.routes import Route

_TOO_MANY = Refusal(
    "too_many_approvals",
    f"{limits.OPEN_APPROVALS} calls, or {limits.HELD_BYTES >> 20} MiB of them, are already waiting for approval",
    "Wait until those are answered or expire.",
)
_TOO_MANY_ROUNDS = Refusal(
    "too_many_rounds", f"the server asked for input more than {limits.CONTINUATION_ROUNDS} times", "Tell the user."
)
_UNSHOWN_MEMBERS = Refusal(
    "frame_malformed", "the call has parameters that no dialog would show", 'Put every value under "arguments".'
)


class Guard:
    def __init__(
        self, route: Route, policy: Policy, pins: Pins, link: Link, evidence: Evidence, conditions: Conditions,
        desk: Desk | None,
    ) -> None:  # fmt: skip
        self._route, self._link, self._evidence, self._conditions, self._desk = route, link, evidence, conditions, desk
        self._permissions = Permissions(route)
        self._decider = Decider(policy, pins, self._permissions, evidence)
        self._dialog_unseen: bool | None = None
        self.approvals = Approvals(_answer_time_ms(route))

    def on_call(self, request: JsonObject, line: bytes) -> None:
        params, drift = request["params"], self._conditions.drift()
        if "requestState" in params and wire.is_handle(params["requestState"]):
            self._on_retry(request)
        elif drift is None and self._decider.always_passes(params["name"]):
            self._link.pass_call(request, line)
        else:
            decision = self._judge_new(request, drift)
            if decision.verdict.action == "PASS":
                self._link.pass_call(request, line)
            elif decision.verdict.action == "INPUT_REQUIRED":
                self._ask(request, decision)
            else:
                self._carry_out(request, decision)

    def on_answer(self, handle: str, result: object) -> None:
        """The response to Seal's own `elicitation/create`."""
        if approval := self.approvals.get(handle, "request"):
            self._settle(approval, read_reply(result, self._link.client_name(None)))

    def on_desk(self) -> None:
        for approval_id, reply in self._desk.collect() if self._desk else ():
            approval = self.approvals.find(lambda each: each.id == approval_id and each.via == "desk")  # noqa: B023
            if approval and (approval.request or reply.answer != "yes"):
                self._settle(approval, reply)
            elif approval:
                approval.early_reply = approval.early_reply or reply

    def on_cancel(self, approval: Approval) -> None:
        """The client has given up on a held call. A question at a desk stays up for when it tries again."""
        self._release(approval)
        if approval.via != "desk":
            self._end([approval], "withdrawn")

    def on_input_required(self, clearance: Clearance, response: JsonObject) -> bytes:
        """The server has a question of its own. Its state is swapped for a handle that pays for one more leg."""
        result = response["result"]
        if clearance.round >= limits.CONTINUATION_ROUNDS or not self.approvals.has_room_for(clearance.call):
            return wire.error(
                response["id"], _TOO_MANY_ROUNDS if self.approvals.has_room_for(clearance.call) else _TOO_MANY
            )
        approval = _new_approval(clearance.call, "retry", clearance.approval_id)
        state = {"requestState": result["requestState"]} if "requestState" in result else {}
        approval.state = "continuing"
        approval.continuation = Continuation(
            state, frozenset(wire.member(result, "inputRequests")), clearance.round + 1
        )
        self.approvals.add(approval)
        return wire.encode({**response, "result": {**result, "requestState": approval.handle}})

    def expire(self, now_ms: int) -> None:
        limit_ms = self.approvals.limit_ms
        self._end([each for each in self.approvals.open.values() if now_ms - each.opened_ms >= limit_ms], "expired")

    def close(self) -> None:
        self._end(list(self.approvals.open.values()), "withdrawn")
        self._permissions.close()

    def _judge_new(self, request: JsonObject, fault: Refusal | None) -> Decision:
        params = request["params"]
        call = Call.of(params, new_salt())
        channel = self._desk.channel if self._desk else "client" if self._link.way_to_ask(request) else None
        decision = self._decider.decide(call, channel, fault)
        if decision.verdict.action in ("PASS", "BLOCK"):
            return decision
        if "requestState" in params or "inputResponses" in params:
            return self._decider.decide(call, channel, fault, self.approvals.spend(None, call, None, 0))
        if not params.keys() <= CALL_MEMBERS:
            fault = _UNSHOWN_MEMBERS
        elif decision.verdict.action == "INPUT_REQUIRED":
            fault = self._conditions.installation_fault() if self.approvals.has_room_for(call) else _TOO_MANY
        return self._decider.decide(call, channel, fault) if fault else decision

    def _ask(self, request: JsonObject, decision: Decision) -> None:
        call = decision.call
        if self._desk and self._rejoin(request, call):
            return
        approval = _new_approval(call, "desk" if self._desk else self._link.way_to_ask(request) or "request")
        twin = self._evidence.unsettled_twin(call)
        approval.offer, approval.repeats = decision.verdict.ruling.offer, twin.id if twin else None
        try:
            (record,) = self._evidence.sign(self._decider.entry(decision, asks=approval.id))
        except Refusal as unrecorded:
            self._link.to_client(wire.refused_call(request, unrecorded))
            return
        approval.asked_in = record.fields["seq"]
        self.approvals.add(approval)
        self._put_question(request, approval, _question(self._route.server, decision, twin))
        self._evidence.file_receipt(record)

    def _put_question(self, request: JsonObject, approval: Approval, question: Question) -> None:
        if approval.via != "retry":
            self._hold(request, approval)
        if self._desk:
            try:
                self._desk.post(approval, question, self.approvals.limit_ms)
            except Refusal as nobody_to_ask:
                self.approvals.end(approval, "withdrawn", steady_ms())
                self._carry_out(self._release(approval), self._decider.decide(approval.call, None, nobody_to_ask))
            return
        # A hook that is there now could answer and be gone again by the time its yes arrives.
        approval.doubt = self._conditions.answerer_fault()
        if approval.via == "retry":
            self._link.to_client(wire.modern_question(request["id"], approval.handle, build_form(question)))
        else:
            self._link.to_client(wire.legacy_question(approval.handle, build_form(question)))

    def _rejoin(self, request: JsonObject, call: Call) -> bool:
        """Gives an identical call the place at the desk that the client had walked away from."""
        approval = self.approvals.find(lambda each: each.via == "desk" and not each.request and each.call.is_same(call))
        if approval:
            self._hold(request, approval)
            if approval.early_reply:
                self._settle(approval, approval.early_reply)
        return approval is not None

    def _on_retry(self, request: JsonObject) -> None:
        params = request["params"]
        approval = self.approvals.get(params["requestState"], "retry")
        call, responses = Call.of(params, new_salt()), wire.member(params, "inputResponses")
        if approval and approval.call.is_same(call):
            call = approval.call
        reply = None
        if not (approval and approval.continuation):
            reply = read_reply(responses.get(wire.QUESTION_KEY), self._link.client_name(request))
        self._carry_out(request, self._judge_answer(approval, call, reply), approval, reply)

    def _settle(self, approval: Approval, reply: Reply) -> None:
        decision = self._judge_answer(approval, approval.call, reply)
        self._carry_out(self._release(approval), decision, approval, reply)
        if self._desk:
            self._desk.withdraw(approval)

    def _judge_answer(self, approval: Approval | None, call: Call, reply: Reply | None) -> Decision:
        presented = self.approvals.spend(approval, call, reply.answer if reply else None, steady_ms())
        fault = self._conditions.drift()
        if approval and reply and reply.answer == "yes":
            fault = fault or self._conditions.installation_fault()
            if approval.via != "desk":
                fault = fault or approval.doubt or self._conditions.answerer_fault()
        return self._decider.decide(call, self._channel(), fault, presented)

    def _carry_out(
        self,
        request: JsonObject | None,
        decision: Decision,
        approval: Approval | None = None,
        reply: Reply | None = None,
    ) -> None:
        if decision.refusal or request is None:
            self._refuse([(request, decision, reply)])
            return
        continuation = approval.continuation if approval else None
        resumed = _resumed(request, continuation) if continuation else {}
        repeats = approval.repeats if approval else None
        entries = [self._decider.entry(decision, reply, digest(resumed) if resumed else None, repeats=repeats)]
        if approval and approval.offer and reply and reply.remember:
            rule, for_ms = approval.offer
            entries.append(Entry("remember", wall_ms(), {"rule": rule, "for_ms": for_ms, "approval": approval.id}))
        try:
            record, *permission = self._evidence.sign(*entries)
        except Refusal as unrecorded:
            self._link.to_client(wire.refused_call(request, unrecorded))
            return
        leg = continuation.round if continuation else 0
        self._link.forward(
            request, Clearance(decision.call, record.fields["seq"], approval.id if approval else None, leg), resumed
        )
        if permission:
            self._permissions.add(permission[0])
        if approval:
            self._evidence.file_receipt(record)
            self._note_dialog(unseen=False)

    def _refuse(self, refused: list[tuple[JsonObject | None, Decision, Reply | None]]) -> None:
        """One commit for all of them. A refusal stands even if it cannot be recorded."""
        try:
            for record in self._evidence.sign(
                *(self._decider.entry(decision, reply) for _, decision, reply in refused)
            ):
                self._evidence.file_receipt(record)
        except Refusal as unrecorded:
            warn(str(unrecorded))
        for request, decision, _ in refused:
            if answered_by_no_person(decision.verdict.token, decision.inputs):
                self._note_dialog(unseen=True)
            if request and decision.refusal:
                self._link.to_client(wire.refused_call(request, decision.refusal))

    def _end(self, unanswered: list[Approval], state: ApprovalState) -> None:
        refused: list[tuple[JsonObject | None, Decision, Reply | None]] = []
        for approval in unanswered:
            presented = self.approvals.end(approval, state, steady_ms())
            decision = self._decider.decide(approval.call, self._channel(), None, presented)
            refused.append((self._release(approval), decision, None))
            if approval.via == "request":
                self._link.to_client(wire.withdrawal(approval.handle, state))
            elif approval.via == "desk" and self._desk:
                self._desk.withdraw(approval)
        if refused:
            self._refuse(refused)

    def _hold(self, request: JsonObject, approval: Approval) -> None:
        approval.request = request
        self._link.held[str(request["id"])] = approval

    def _release(self, approval: Approval) -> JsonObject | None:
        request, approval.request = approval.request, None
        if request:
            del self._link.held[str(request["id"])]
        return request

    def _channel(self) -> str:
        return self._desk.channel if self._desk else "client"

    def _note_dialog(self, *, unseen: bool) -> None:
        if unseen != self._dialog_unseen:
            self._dialog_unseen = unseen
            route_notes.note(self._route, route_notes.UNSEEN_DIALOG, {"time": wall_ms()} if unseen else None)


def _answer_time_ms(route: Route) -> int:
    """Past the entry's own timeout the model has been told that the call failed, so a later yes must not run it."""
    timeout = (route.override or {}).get("timeout")
    return min(route.expires_ms, int(float(timeout))) if timeout and float(timeout) >= 1 else route.expires_ms


def _new_approval(call: Call, via: Via, approval_id: str | None = None) -> Approval:
    return Approval(approval_id or new_salt(), wire.HANDLE_PREFIX + os.urandom(24).hex(), call, via, steady_ms())


def _question(server: str, decision: Decision, twin: Record | None) -> Question:
    ruling, warnings, remember = decision.verdict.ruling, [], None
    if twin:
        warnings.append(f"This call may already have run: sent {local_time(twin.fields['time'])}, outcome unknown.")
    if ruling.offer:
        remember = f"Allow calls that match {ruling.offer[0]} for {format_duration(ruling.offer[1])}"
    return Question(server, decision.call.tool, decision.call.arguments, ruling.reasons, tuple(warnings), remember)


def _resumed(request: JsonObject, continuation: Continuation) -> JsonObject:
    """The server's own state, and the client's answers to just the questions that the server put."""
    given = wire.member(request["params"], "inputResponses")
    answers = {key: answer for key, answer in given.items() if key in continuation.keys}
    return continuation.state | ({"inputResponses": answers} if answers else {})
