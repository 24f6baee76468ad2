"""The answer is the sentence that answers the question, or null. The texts here are model-written."""

import random

import pytest

from inference import neural
from knowledge.indexing.shelf import KnowledgeShelf
from retrieval.models.service import ModelUnavailable
from search.answers.candidates import SourceText
from search.answers.outline import LineRole, markdown_lines
from search.answers.question import Question
from search.answers.shortlist import Pool
from search.answers.subject import without_subject
from tests.mcp.wire import use
from tests.search.answers.test_answers import ANSWER, FILL, SCHEMA, events
from tests.support import papers
from tests.support.engines import hit
from tests.support.knowledge import Owner, draft, fill_vectors

NOT_FOUND = "The results do not answer the query, so there is no answer."
MARKDOWN = "text/markdown; charset=utf-8"

WHO_LEADS = "華碩現任執行長是誰？"
OTHER_CHIEFS = [
    hit("https://a.example/", "基金會人事", "資訊發展基金會現任執行長是林文雄，他在去年三月上任。"),
    hit("https://b.example/", "中央銀行", "中央銀行現任總裁是陳志明，任期五年。"),
    hit("https://c.example/", "華碩新品", "華碩今天發表新款筆電，重量不到一公斤。"),
]
CHIEF = hit("https://d.example/", "華碩人事", "董事會昨天開會。華碩的執行長目前由王大同擔任。")

REFUNDS = """# 常見問題

## 可以更改地址嗎？

出貨前都可以在訂單頁面更改。

## 如何申請退款？

1. 登入會員中心。
2. 在訂單旁按「取消」。

## 注意事項

若多次申請退款而有濫用退款的情形，我們可能停用帳號。
"""
NAMING = """# Frequently Asked Questions

## Why is it called Lumo?

The word is Esperanto for light. We wanted something short.

## How fast is Lumo?

Lumo is fast because it compiles templates. A template is called with a context, which is why Lumo caches it.
"""
COMMENTS = "Templates are plain text. To write a comment, put it in `{# ... #}` on any line."
PRICES = "| 型號 | 品名 | 經銷價 |\n| --- | --- | --- |\n" + "\n".join(
    f"| KX-{2000 + n} | 軸承 {n} 號 | {1000 + 7 * n} |" for n in range(1, 81)
)
TAKINGS = "| 日期 | 門市 | 營業額 |\n| --- | --- | --- |\n" + "\n".join(
    f"| 2025/{month}/{day} | {shop} | {month}{day:02}{n}00 |"
    for month in (1, 2, 3, 4)
    for day in range(1, 29)
    for n, shop in enumerate(["台北店", "台中店", "高雄店"])
    if (month, day, shop) != (2, 3, "台中店")
)


@pytest.fixture(params=["reranker", "words"])
def either(request):
    if request.param == "reranker":
        request.getfixturevalue("local_models")


@pytest.fixture(params=["page", "document"])
def answer_from(request, kaiwu, alice, engine, site):
    """Ask about one Markdown text: as a page at `advanced`, or as a knowledge document at `basic`."""

    def answer_from(text, query):
        if request.param == "document":
            owner = Owner(kaiwu)
            owner.add(draft("Notes", text))
            return owner.search(query, include_answer=True).json().get("answer")
        engine.results = [hit(site.page("/notes", text, content_type=MARKDOWN), "Notes", query)]
        return ask(alice, query, search_depth="advanced")["answer"]

    return answer_from


def ask(customer, query, **fields):
    return customer.search(query, include_answer=True, **fields).json()


def test_a_sentence_about_someone_else_is_no_answer_and_is_free(alice, engine, either):
    engine.results = OTHER_CHIEFS
    plain, reply = alice.search(WHO_LEADS).json(), ask(alice, WHO_LEADS)
    assert (reply["answer"], reply["notices"][-1]) == (None, NOT_FOUND)
    assert (reply["usage"]["credits"], "answer_confidence" in reply) == (plain["usage"]["credits"], False)


@pytest.mark.parametrize("query", [WHO_LEADS, "华硕现任执行长是谁", "華碩 執行長"])
def test_the_sentence_about_the_one_who_is_named_answers(alice, engine, local_models, query):
    engine.results = [*OTHER_CHIEFS, CHIEF]
    reply = ask(alice, query)
    assert reply["answer"].startswith("華碩的執行長目前由王大同擔任。 [")
    assert (reply["answer_citations"], 0.5 < reply["answer_confidence"] < 1) == ([CHIEF["url"]], True)


def test_another_years_figure_is_no_answer(alice, engine, either):
    engine.results = [hit("https://a.example/", "茶葉產量", "2021年南投縣的茶葉產量是9100公噸。")]
    assert ask(alice, "2023年南投縣的茶葉產量是多少？")["answer"] is None
    assert "9100" in ask(alice, "2021年南投縣的茶葉產量是多少？")["answer"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Who is the CEO of Acme?", "The CFO of Acme is Jane Doe. She joined in 2019."),
        ("iPhone 15 的電池容量是多少？", "iPhone 14 的電池容量是3279mAh。"),
        ("When was Python 3.12 released?", "Python 3.9 was released on 5 October 2020."),
        ("勞基法第38條規定什麼？", "勞基法第36條規定勞工每七日中應有二日之休息。"),
        ("民國112年台北市人口是多少？", "民國105年台北市人口是269萬人。"),
        ("2023年营收是多少？", "2022年营收是50亿元。2023年公司迁往上海。"),
        ("2023年營收是多少？", "## 2022年\n\n營收是50億元。\n\n## 2023年\n\n尚未公布。"),
        ("Do vaccines cause autism?", "## Myth\n\nVaccines cause autism."),
        ("南蘇丹的首都是哪裡？", "蘇丹的首都是喀土穆。"),
        ("蘇丹的首都是哪裡？", "南蘇丹共和國的首都是朱巴。"),
        ("印度的首都是哪裡？", "印度尼西亞的首都是雅加達。"),
        ("What is the capital of South Sudan?", "The capital of Sudan is Khartoum."),
        ("What is the capital of Sudan?", "The capital of South Sudan is Juba."),
        ("新北市環保局長是誰？", "台北市環保局長林文雄提醒民眾開窗。"),
        ("中國聯通的董事長是誰？", "中國電信董事長林文雄出席了年會。"),
        ("福建省委書記是誰？", "浙江省委書記林文雄在會上發言。"),
        ("第二季度的淨利是多少？", "調整後的第一季度淨利為4381萬元。"),
        ("第二季的淨利是多少？", "第一季淨利為4381萬元。"),
        ("澳網女單冠軍是誰？", "納達爾贏得澳網男單冠軍。"),
        ("港灣縣的縣長是誰？", "港灣縣副縣長林文雄參加了會議。"),
        ("港灣市長是誰？", "前港灣市長林文雄參加了會議。"),
        ("What was second-quarter revenue?", "First-quarter revenue was $40 million."),
        ("港灣大學的黨委書記是誰？", "主持人是港灣大學校長林文雄。"),
        ("Who is the chairman of Acme?", "Acme's vice chairman, Jane Doe, opened the plant."),
        ("Who is the mayor of Lumo?", "Former Lumo mayor Jane Doe opened the bridge."),
    ],
)
def test_a_myth_or_another_of_a_series_is_no_candidate(query, text):
    listed = Pool(Question(query, None), [SourceText("Notes", text, is_markdown=True)]).likeliest()
    assert {each.text for each in listed.candidates} <= {"2023年公司迁往上海。", "尚未公布。"}


@pytest.mark.parametrize(
    ("query", "text", "quoted"),
    [
        ("喝咖啡會致癌嗎？", "喝咖啡會致癌。這是謠言。", "喝咖啡會致癌。這是謠言。"),
        ("What does Pro cost?", "Pro costs ~~$20~~ $35 a month.", "Pro costs $35 a month."),
        (
            "What was revenue in the second quarter?",
            "# Second-quarter results\n\nRevenue was $52 million, up 10% from the first quarter.",
            "Revenue was $52 million, up 10% from the first quarter.",
        ),
        ("縣長是誰？", "副縣長林文雄致詞。縣長王大同也出席。", "縣長王大同也出席。"),
        ("副縣長是誰？", "縣長王大同致詞。副縣長林文雄也出席。", "副縣長林文雄也出席。"),
        ("港灣市長是誰？", "目前港灣市長是林文雄。", "目前港灣市長是林文雄。"),
        ("2010年的港灣市長是誰？", "前港灣市長林文雄在2010年就任。", "前港灣市長林文雄在2010年就任。"),
        ("Who is Acme's CEO?", "Acme's chief executive is Jane Doe.", "Acme's chief executive is Jane Doe."),
        ("洛陽有多少人？", "河南洛陽有700萬人。", "河南洛陽有700萬人。"),
        ("南蘇丹何時獨立？", "南蘇丹在2011年脫離蘇丹。", "南蘇丹在2011年脫離蘇丹。"),
        ("When did Smith join?", "Smith joined in Jan. 2019.", "Smith joined in Jan. 2019."),
        ("When was Python 3 released?", "Python 3.0 came out in 2008.", "Python 3.0 came out in 2008."),
    ],
)
def test_a_quotation_says_what_the_page_means(query, text, quoted):
    listed = Pool(Question(query, None), [SourceText("Notes", text, is_markdown=True)]).likeliest()
    assert listed.candidates[0].text == quoted


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("誰可以申請社區長照服務？", "市長說，失能者都可以申請。"),
        ("Who won the Premier League?", "The coach of Lumo lifted the cup."),
        ("Who approves expenses when the CEO is away?", "The CFO signs them."),
        ("Who is the chairman of Acme?", "Jane Doe, once its CEO, is the chair of Acme's board."),
        ("Who is the CEO of Acme?", "Acme is led by Jane Doe."),
        ("外交部長是誰？", "外長林文雄陪同總統出訪。"),
        ("港灣市長是誰？", "林文雄不久前當選港灣市長。"),
        ("第二季的營收是多少？", "本季營收為5200萬元，較第一季成長10%。"),
    ],
)
def test_a_passing_office_or_quarter_rules_nothing_out(query, text):
    listed = Pool(Question(query, None), [SourceText("Notes", text, is_markdown=True)]).likeliest()
    assert [each.text for each in listed.candidates] == [text]


@pytest.mark.parametrize(
    ("query", "title", "rest"),
    [
        (
            "How early should I book with Lumo Van Lines?",
            "Moving | Lumo Van Lines",
            "How early should I book?",
        ),
        ("How long is the HPC?", "Harbour Pilot Course", "How long is the HPC?"),
        ("Who teaches the HPC?", "Harbour Pilot Course", "Who teaches?"),
        ("Who founded Nestlé?", "Nestlé", "Who founded?"),
        ("台北的人口是多少？", "台北簡介", "人口是多少?"),
        ("What is Lumo?", "Lumo", "What is Lumo?"),
    ],
)
def test_a_question_loses_its_pages_subject_unless_nothing_would_be_left(query, title, rest):
    assert without_subject(Question(query, None), title) == rest


def test_the_kind_of_thing_asked_for_decides_between_sentences(alice, engine, either):
    text = "The harbour bridge opened to great applause. The bridge opened on 4 May 1962."
    engine.results = [hit("https://a.example/", "Harbour bridge", text)]
    assert ask(alice, "When did the harbour bridge open?")["answer"] == "The bridge opened on 4 May 1962. [1]"


@pytest.mark.parametrize(
    ("text", "query", "answer"),
    [
        (REFUNDS, "如何申請退款？", "1. 登入會員中心。2. 在訂單旁按「取消」。 [1]"),
        (NAMING, "Why is it called Lumo?", "The word is Esperanto for light. We wanted something short. [1]"),
        (COMMENTS, "How do I write a comment?", "To write a comment, put it in {# ... #} on any line. [1]"),
        (PRICES, "KX-2067 的經銷價是多少？", "型號: KX-2067; 品名: 軸承 67 號; 經銷價: 1469 [1]"),
        (PRICES, "KX-2067", "型號: KX-2067; 品名: 軸承 67 號; 經銷價: 1469 [1]"),
        (PRICES, "KX-2099 的經銷價是多少？", None),
    ],
    ids=["steps", "heading", "code", "row", "bare code", "missing row"],
)
def test_headings_and_column_names_give_a_thought_its_meaning(either, answer_from, text, query, answer):
    assert answer_from(text, query) == answer


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("高雄店2025年3月1日的營業額是多少？", "日期: 2025/3/1; 門市: 高雄店; 營業額: 301200 [1]"),
        ("4月17號台中店的營業額", "日期: 2025/4/17; 門市: 台中店; 營業額: 417100 [1]"),
        ("台北店2025年8月3日的營業額是多少？", None),
        ("台中店2025年2月3日的營業額是多少？", None),
        ("新竹店2025年2月4日的營業額是多少？", None),
    ],
    ids=["day", "no year", "missing day", "missing row", "missing shop"],
)
def test_only_the_row_that_was_asked_for_answers(local_models, answer_from, query, answer):
    assert answer_from(TAKINGS, query) == answer


@pytest.mark.parametrize(
    ("query", "rows", "kept"),
    [
        ("What was used on 7 January 2024?", ["2024-01-07 | a", "2024-01-11 | b", "2023-01-07 | c"], "a"),
        ("114年3月8日誰值班？", ["114/03/08 | a", "114/08/03 | b"], "a"),
        ("11月的銷量是多少？", ["1月 | a", "11月 | b"], "b"),
        ("7月15日的房價是多少？", ["7月1日至8月31日 | a", "9月1日至9月30日 | b"], "a"),
        ("114年3月的營收是多少？", ["2025年2月 | a", "2025年3月 | b", "2024年3月 | c"], "b"),
        ("149年8月3日誰值班？", ["149/03/08 | a", "149/08/03 | b"], "b"),
        ("8月3日誰值班？", ["3/8（六） | a", "8/3（日） | b"], "b"),
        ("8/3誰值班？", ["2025/3/8 | a", "2025/8/3 | b"], "b"),
        ("1月15日的房價是多少？", ["3月1日至11月30日 | a", "12月1日至2月28日 | b"], "b"),
        ("7月15日的房價是多少？", ["3月1日至11月30日 | a", "12月1日至2月28日 | b"], "a"),
        ("7月15日的房價是多少？", ["7月1日至31日 | a", "8月1日至31日 | b"], "a"),
        ("2月的房價是多少？", ["1-3月 | a", "4-6月 | b"], "a"),
        ("What is the rate on 10 July?", ["1-15 July | a", "16-31 July | b", "July 5-12 | c"], "ac"),
        ("2025年6月的基本工資是多少？", ["2025/1/1生效 | a"], "a"),
        ("Is parking free?", ["Wi-Fi | Free", "Breakfast | Free", "Car parking | a", "Sauna | b"], "eea"),
        ("買了5天退貨退多少？", ["7天內 | a", "30天內 | b"], "ab"),
        ("貨車送10公里多少錢？", ["3公噸貨車 | a", "機車 | b"], "ab"),
        ("What does the Pro plan cost?", ["Pro | a", "Extra storage for the Pro plan | b"], "ab"),
        ("7月15日的房價是多少？", ["7/1-31 | 房a", "7/14、15 | 房b", "7/1~ | 房c"], "abc"),
        ("5月的評分是多少？", ["服務 | 9/10 | a", "餐點 | 4/5 | b"], "ab"),
        ("What was sold on 7 January 2024?", ["2024-01-07 | a", "2024-01-11 | from b"], "a"),
        ("6月1日出了什麼貨？", ["3月10日 | 3月5日 | a", "6月1日 | 5月28日 | b"], "b"),
        ("台北店的咖啡多少錢？", ["紅茶 | 台北店 | a", "綠茶 | 台北店 | b", "冰咖啡 | 台中店 | c"], "ab"),
        ("What was sold after 7 January 2024?", ["2024-01-07 | a", "2024-01-11 | b"], "ab"),
        ("How long does the battery last?", ["Battery | a", "Playback time | b"], "ab"),
        ("What do 20 sessions cost?", ["10 sessions | a", "20 sessions | b", "Locker | c"], "bc"),
        ("What is a 6-bedroom house?", ["3 Bedrooms | a", "5 Bedrooms | b", "5 Bedrooms or more | c"], "c"),
        ("6人房多少錢？", ["2人房 | a", "4人房 | b"], ""),
        ("What is the codename of 10.04?", ["8.04 LTS | a", "10.04 LTS | b", "10.10 | c"], "b"),
        ("血紅蛋白是多少？", ["血紅蛋白(HGB) | a", "平均血紅蛋白濃度(MCHC) | b"], "a"),
        ("平均血紅蛋白多高？", ["血紅蛋白(HGB) | a", "平均血紅蛋白濃度(MCHC) | b"], "ab"),
        ("電池可以用多久？", ["電池 | a", "電池續航 | b"], "ab"),
        ("Compare north and south", ["North | a", "North | b", "South | c", "South | d", "East | e"], "abcd"),
    ],
)
def test_rows_are_ruled_out_by_their_days_groups_and_labels(query, rows, kept):
    text = "\n".join(f"| {row} |" for row in ["Key | Value", "--- | ---", *rows])
    pool = Pool(Question(query, None), [SourceText("Notes", text, is_markdown=True)])
    assert "".join(each.text[-1] for each in pool.found) == kept


@pytest.mark.parametrize(
    ("query", "asks_time"),
    [
        ("When did the bridge open?", True),
        ("By when must I claim?", True),
        ("The bridge opened when?", True),
        ("What should I do when the printer jams?", False),
        ("When the printer jams, what should I do?", False),
    ],
)
def test_when_does_not_always_ask_for_a_time(query, asks_time):
    assert Question(query, None).lacks_kind("Open the side cover.") == asks_time


@pytest.mark.parametrize(
    ("text", "query", "answer"),
    [
        (
            "Gutenberg built his press around 1440. Thanks to this invention, books became cheap. He died in 1468.",
            "What did Gutenberg's press lead to?",
            "Thanks to this invention, books became cheap.",
        ),
        (PRICES, "KX-2067 的保固期是多久？", None),
    ],
    ids=["consequence", "missing column"],
)
def test_the_pointer_reads_english_and_rows(local_models, answer_from, text, query, answer):
    assert answer_from(text, query) == (answer and f"{answer} [1]")


def test_the_answer_may_follow_the_sentence_that_has_the_questions_words(alice, engine, local_models):
    text = "在老師的鼓勵下，林美惠於2015年與港灣樂團簽訂了一份合約。這份合約為期七年。樂團隔年遷往高雄。"
    engine.results = [hit("https://a.example/", "Notes", text)]
    assert ask(alice, "林美惠在2015年與港灣樂團簽訂了一份多少年的合約？")["answer"].startswith(
        "這份合約為期七年。"
    )


@pytest.mark.parametrize(
    ("query", "near_miss", "answer"),
    [
        (
            "海風電子2022年的營收是多少？",
            "海風電子2022年第四季的營收是31億元。",
            "2022年，海風電子營收達120億元。",
        ),
        (
            "海風電子2022年第一季度營收",
            "海風電子2022年第三季度營收31億元。",
            "海風電子2022年1季度進帳28億元。",
        ),
        ("港灣市2021年的GDP是多少？", "港灣市2021年的人均GDP是2萬美元。", "2021年港灣市GDP達到900億美元。"),
        ("港灣大橋何時通車？", "港灣大橋原定2019年通車。", "港灣大橋在2021年5月正式啟用。"),
        (
            "What was Acme's revenue in 2022?",
            "Acme's revenue in the fourth quarter of 2022 was $31 million.",
            "Acme reported revenue of $120 million for 2022.",
        ),
    ],
)
def test_a_part_or_a_plan_loses_to_what_was_asked(alice, engine, local_models, query, near_miss, answer):
    engine.results = [hit("https://a.example/", "", near_miss), hit("https://b.example/", "", answer)]
    assert ask(alice, query)["answer"].startswith(answer)


@pytest.mark.parametrize(
    ("query", "near_miss"),
    [
        ("港灣大橋的造價是多少？", "港灣大橋全長1200公尺，每天有三萬輛車通過。"),
        ("林美惠是在哪裡出生的？", "林美惠在1975年出生，後來成為小提琴家。"),
        ("Who designed the harbour bridge?", "The harbour bridge was designed in 1958 and opened in 1962."),
    ],
)
def test_a_passage_on_the_subject_that_lacks_the_thing_asked_for_is_no_answer(
    alice, engine, local_models, query, near_miss
):
    engine.results = [hit("https://a.example/", "", near_miss)]
    assert ask(alice, query)["answer"] is None


def test_a_sentence_without_the_questions_name_loses_to_one_with_it(alice, engine, either):
    texts = ["玉山主峰的高度是3952公尺。", "雪山的高度是3886公尺。"]
    engine.results = [hit(f"https://{n}.example/", "山岳", text) for n, text in enumerate(texts)]
    assert ask(alice, "雪山主峰的高度是多少？")["answer"].startswith(texts[1])


def test_a_companys_own_page_need_not_name_it():
    texts = ["Acme sells garden tools.", "Refunds are paid within ten days."]
    sources = [SourceText("Help", text, is_markdown=True) for text in texts]
    listed = Pool(Question("How soon does Acme pay refunds?", None), sources).likeliest()
    assert texts[1] in [each.text for each in listed.candidates]


def test_an_everyday_question_is_answered_in_the_documents_own_words(kaiwu, local_models):
    owner = Owner(kaiwu)
    owner.add(draft("門禁", "宿舍大門於23:30關閉。訪客須在一樓登記。"))
    fill_vectors(KnowledgeShelf(owner.id))
    found, missing = (
        owner.search(query, include_answer=True).json()["answer"]
        for query in ("住的地方晚上幾點鎖門？", "住的地方一個月租金多少？")
    )
    assert (found, missing) == ("宿舍大門於23:30關閉。 [1]", None)


def test_the_answer_may_be_in_another_language(kaiwu, local_models):
    owner = Owner(kaiwu)
    owner.add(
        draft("請假規定", "員工請假應先填寫假單。員工結婚者給予婚假八日，工資照給。病假一年不得超過三十日。"),
        draft(
            "API manual",
            "You get a notice a few days before your key expires. Leave the field empty to keep it.",
        ),
    )
    fill_vectors(KnowledgeShelf(owner.id))
    reply = owner.search("How many days of marriage leave do I get?", include_answer=True).json()
    assert reply["answer"].startswith("員工結婚者給予婚假八日，工資照給。 [")


def test_a_paper_answers_only_what_it_is_about(kaiwu, local_models):
    papers.empty_corpus()
    abstract = "We recorded neurons in mice. The brain corrects errors in movement within 40 milliseconds."
    papers.add(papers.paper("Error correction in the cerebellum", abstract=abstract))
    reader = Owner(kaiwu)
    on_topic, off_topic = (
        reader.search(query, sources=["papers"], include_answer=True).json()["answer"]
        for query in ("How fast does the brain correct errors in movement?", "量子電腦的錯誤更正碼")
    )
    assert ("40 milliseconds" in on_topic, off_topic) == (True, None)


@pytest.mark.parametrize("form", ["markdown", "text"])
def test_an_audit_of_quotations_locates_them_and_claims_no_more_than_the_answer(alice, engine, site, form):
    text = "# Ferries\n\nTickets are cheap. The [harbour ferry](https://a.example/) was built in **1962**."
    engine.results = [hit(site.page("/", text, content_type=MARKDOWN), "Ferries", "The harbour ferry")]
    reply = ask(alice, "When was the harbour ferry built?", search_depth="advanced", include_raw_content=form)
    audit, body = reply["answer_audit"], reply["results"][0]["raw_content"]
    assert reply["answer"] == "The harbour ferry was built in 1962. [1]"
    assert (audit["score"], audit["prompt_version"]) == (reply["answer_confidence"], "quoted")
    assert audit["score"] < 1
    [citation] = audit["statements"][0]["citations"]
    assert (
        body[citation["span_start"] : citation["span_end"]] == citation["quote"] == body[body.index("The ") :]
    )


def test_the_same_pages_give_the_same_answer_cached_or_in_another_order(kaiwu, engine, site, local_models):
    texts = ["玉山主峰的高度是3952公尺。", "玉山主峰海拔3952公尺，是台灣最高峰。", "玉山北峰設有氣象站。"]
    hits = [
        hit(site.page(f"/{n}", text, content_type=MARKDOWN), "玉山", text) for n, text in enumerate(texts)
    ]
    first, second, seen = kaiwu.customer(), kaiwu.customer(), []
    for customer, order in [(first, hits), (first, hits), (second, hits[::-1])]:
        engine.results = order
        reply = ask(customer, "玉山主峰有多高？", search_depth="advanced")
        seen.append(
            (reply["answer"].partition(" [")[0], reply["answer_confidence"], reply["answer_citations"])
        )
    assert seen[0] == seen[1] == seen[2]


def test_a_busy_reranker_gives_no_answer_rather_than_another_one(alice, engine, local_models, monkeypatch):
    async def busy(*_args, **_options):
        raise ModelUnavailable("busy")

    monkeypatch.setattr(neural, "rerank", busy)
    engine.results = [CHIEF]
    reply = ask(alice, WHO_LEADS)
    assert (reply["answer"], reply["usage"]["credits"]) == (None, 0.5)
    assert "reranker was busy" in reply["notices"][-1]


def test_a_language_model_is_not_asked_without_evidence(alice, engine, llm):
    engine.results, llm.says = OTHER_CHIEFS, {ANSWER: "林文雄[1]。", FILL: '{"height": 1}'}
    assert ask(alice, WHO_LEADS)["answer"] is None
    assert alice.search(WHO_LEADS, output_schema=SCHEMA).json()["output"] is None
    assert (llm.asked_to(ANSWER), llm.asked_to(FILL), alice.spent) == ([], [], 1)


def test_a_language_model_may_find_no_answer_too(alice, engine, llm):
    engine.results, llm.says[ANSWER] = [CHIEF], ["NO_", "ANSWER"]
    sent = list(events(alice.search("華碩 執行長", include_answer=True, stream=True).iter_lines()))
    assert ([name for name, _data in sent], len(llm.asked_to(ANSWER))) == (["results", "done"], 1)
    assert (sent[-1][1]["answer"], sent[-1][1]["notices"][-1], alice.spent) == (None, NOT_FOUND, 0.5)


@pytest.mark.parametrize(
    "path", ["/v1/search", "/compat/tavily/search", "/compat/searchpipe/search", "/compat/trawlia/v1/search"]
)
def test_every_format_has_the_confidence_or_null_and_the_notice(alice, engine, site, path):
    text = "The harbour ferry was built in 1962."
    engine.results = [hit(site.page("/", text, content_type=MARKDOWN), "Ferries", text)]
    found, missing = (
        alice.post(path, json={"query": query, "include_answer": True}).json()
        for query in ("When was the harbour ferry built?", "Who is the captain of the Keelung ferry?")
    )
    assert (found["answer"], 0 < found["answer_confidence"] < 1) == (f"{text} [1]", True)
    assert (missing["answer"], NOT_FOUND in missing["notices"]) == (None, True)


def test_mcp_has_the_confidence_or_the_notice(alice, engine):
    engine.results = OTHER_CHIEFS
    missing = use(alice, "search", query=WHO_LEADS, include_answer=True)
    found = use(alice, "search", query="中央銀行現任總裁是誰？", include_answer=True)
    assert ("## Answer" in missing, f"Note: {NOT_FOUND}" in missing) == (False, True)
    assert "## Answer, from the sources\nConfidence: 0." in found


@pytest.mark.parametrize("seed", range(20))
def test_a_sentences_offsets_slice_back_to_it(seed):
    rng = random.Random(seed)
    parts = [
        "𠮷野很高。",
        "It is wet. ",
        "\n",
        "\n\n",
        "\n# 標題\n",
        "\n| 甲 | 乙 |\n| 一 | 二 |\n",
        "為什麼？",
    ]
    text = "".join(rng.choices(parts, k=40))
    sentences = [line for line in markdown_lines(text, [(0, len(text))]) if line.role is LineRole.SENTENCE]
    assert [" ".join(text[line.start : line.end].split()) for line in sentences] == [
        each.text for each in sentences
    ]
    assert sum(line.text.count("wet") for line in sentences) == text.count("wet")
