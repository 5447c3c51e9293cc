import pytest

from dispatchlab.shop import Shop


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
    assert (len(shop.drafts), shop.submitted) == (1, [])
