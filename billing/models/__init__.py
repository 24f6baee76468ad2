from billing.models.alerts import CreditAlert
from billing.models.idempotency import IdempotentCall
from billing.models.ledger import Account, Entry, EntryKind, FreeCall, LedgerIsAppendOnly, OpenHold
from billing.models.plans import Plan
from billing.models.usage import DailyUsage, Erasure, KeyUsage, RequestLog

__all__ = [
    "Account",
    "CreditAlert",
    "DailyUsage",
    "Entry",
    "EntryKind",
    "Erasure",
    "FreeCall",
    "IdempotentCall",
    "KeyUsage",
    "LedgerIsAppendOnly",
    "OpenHold",
    "Plan",
    "RequestLog",
]
