"""Model-written: a Chinese question, then the title and text of the English document that answers it."""

ANSWERED_IN_ENGLISH = [
    (
        "新進員工每年有幾天特休？",
        "Annual leave",
        "New employees receive fourteen days of paid leave a year. Unused days carry over until the end of March.",
    ),
    (
        "忘记密码该怎么重设？",
        "Account recovery",
        "If you forget your password, choose Reset on the sign-in page. We email a link that works for one hour.",
    ),
    (
        "出差的住宿費上限是多少？",
        "Business travel",
        "Hotels on business trips are reimbursed up to 150 dollars a night. Hand in receipts within thirty days.",
    ),
    (
        "数据库多久备份一次？",
        "Backups",
        "The production database is backed up every six hours. Copies are encrypted and kept for ninety days.",
    ),
    (
        "發生火災時要到哪裡集合？",
        "Emergency plan",
        "In case of fire, leave by the stairs and gather in the north car park. Never use the lifts.",
    ),
    (
        "买的商品不满意可以退货吗？",
        "Returns",
        "Customers may send back any unused product within two weeks for a full refund. We pay the postage.",
    ),
    (
        "疫苗要保存在什麼溫度？",
        "Cold chain",
        "Vaccines must be stored between two and eight degrees Celsius. Discard any vial that has frozen.",
    ),
    (
        "蜜蜂如何告诉同伴花在哪里？",
        "The waggle dance",
        "A honey bee that finds flowers dances on the comb. The angle tells the others the direction of the food.",
    ),
    (
        "電池充飽需要多久時間？",
        "Scooter manual",
        "A flat battery takes about four hours to charge fully. The light turns green when it is done.",
    ),
    (
        "每周可以在家工作几天？",
        "Remote work",
        "Staff may work from home up to three days a week, if their manager agrees. Tuesdays are spent in the office.",
    ),
]
