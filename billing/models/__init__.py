from billing.models.ledger import Account, Entry, EntryKind, FreeCall, LedgerIsAppendOnly, OpenHold
from billing.models.plans import Plan
from billing.models.usage import CreditAlert, DailyUsage, Erasure, IdempotentCall, KeyUsage, RequestLog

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
