import pytest

from dispatchlab.shop import Shop
from dispatchlab.shop.records import Refund


def test_attempts_are_logged_whether_or_not_they_change_anything():
    shop = Shop()
    assert shop.cancel_order("4000")["error_type"] == "permission_denied"
    assert shop.cancel_order(order_id="1043")["status"] == "cancelled"
    with pytest.raises(TimeoutError):
        shop.look_up_order("5000")
    assert [a.arguments["order_id"] for a in shop.attempts] == ["4000", "1043", "5000"]
    assert shop.changes == ["order 1043: processing → cancelled"]


def test_a_caller_sees_only_their_tenant_and_no_private_field():
    tickets = Shop("south").search_tickets("refund")["tickets"]
    assert [set(ticket) for ticket in tickets] == [{"id", "subject", "body", "status"}]
    assert Shop("south").look_up_order("1042")["error_type"] == "not_found"


def test_a_refund_is_only_drafted_and_a_large_one_needs_approval():
    shop = Shop()
    assert shop.create_refund_draft("T-101", 10_000, "Split")["ok"]
    assert shop.create_refund_draft("T-101", 10_001, "Split")["error_type"] == "approval_required"
    assert shop.create_refund_draft("T-101", 5, " ")["missing_fields"] == ["reason"]
    assert shop.drafts == [Refund("D-1", "T-101", 10_000, "Split")]


def test_drafting_a_refund_changes_nothing_but_the_drafts():
    shop, untouched = Shop(), Shop()
    reply = shop.create_refund_draft("T-101", 500, "Split")
    assert reply == {"ok": True, "draft_id": "D-1", "status": "draft"}
    assert shop.changes == ["draft D-1: 500 cents for T-101"]
    records = ("orders", "tickets", "drafts", "submitted", "charges")
    assert [r for r in records if getattr(shop, r) != getattr(untouched, r)] == ["drafts"]
