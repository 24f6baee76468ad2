import random

import pytest

from retrieval.glossary import Glossary, Row
from retrieval.judge import Judgement, Quote, judge
from retrieval.passages import sentence_spans


def verdict(claim, *sources):
    return judge(claim, sources).verdict


def quoted(claim, *sources):
    return [sources[quote.source][quote.start : quote.end] for quote in judge(claim, sources).quotes]


def pairs(table):
    """A claim and its source on each line."""
    return pytest.mark.parametrize(
        ("claim", "source"), [line.strip().split(" | ") for line in table.strip().splitlines()]
    )


@pairs("""
    台北101于2004年启用 | 台北１０１於２００４年啟用。
    THE BRIDGE IS RED | The bridge is red.
    他借此机会离开了北京。 | 他藉此機會離開了北京。
    公司成立于台北 总部在新竹 | 公司成立於台北，總部在新竹。
    公司成立於台北，總部在新竹。 | 公司成立於台北。總部在新竹。
    玉山是台灣最高峰。 | - **玉山**是[台灣](https://example.com/a_(b)?c=1)最高峰[2]。
    The bridge opened in May. | The _bridge_ [opened](https://example.com/x "It. Opened") in `May`.
    这款软件支持打印机。 | 這款軟體支持印表機。
    The tower can't be climbed. | The tower cannot be climbed.
""")
def test_spelling_and_markup_make_no_difference(claim, source):
    assert verdict(claim, source) == "supported"


@pairs("""
    玉山高3952公尺 | 玉山高3,952公尺。
    玉山高三千九百五十二公尺 | 玉山高 3952 米。
    人口3952人 | 人口三千九百五十二人。
    現場有1.2萬人 | 現場有12000人。
    現場有一萬二千人 | 現場有1萬2000人。
    票價三千五 | 票價3500。
    全長一百零五公里 | 全長105公里。
    營收三點五億元 | 營收350,000,000元。
    物價上漲百分之五 | 物價上漲5％。
    三成五的人同意 | 35%的人同意。
    他有兩個孩子 | 他有2個孩子。
    氣溫零下5度 | 氣溫-5度。
    預算為1兆元 | 預算為一萬億元。
    共100人參加 | 共百人參加。
    人數為5 | 人數為五。
    It has five doors. | It has 5 doors.
    It sold two hundred and twenty-one thousand cars. | It sold 221,000 cars.
    Sales rose 5 percent to $1.2 million. | Sales rose 5% to $1,200,000.
    新法於民國113年施行 | 新法於2024年施行。
    新法於二〇二四年三月五日施行 | 新法於2024-03-05施行。
    新法於2024年施行 | 新法於民國一百一十三年3月5日施行。
    It opened on March 5, 2024. | It opened on 5th March 2024.
    It opened in 2024. | It opened on March 5, 2024.
    玉山高約4000公尺 | 玉山高3952公尺。
    玉山高超過3900公尺 | 玉山高3952公尺。
    現場超過500人 | 現場500多人。
""")
def test_numbers_and_dates_are_read_by_value(claim, source):
    assert verdict(claim, source) == "supported"


@pairs("""
    玉山位於南投，是台灣最高峰。 | 玉山位於南投，高3952公尺，是台灣最高峰。
    玉山高3952公尺。 | 玉山是台灣最高峰，高3952公尺。
    玉山是台灣最高峰。 | 玉山（Yushan，舊稱新高山）是台灣最高峰，終年有遊客。
    甲公司收購乙公司。 | 甲公司於2020年收購了乙公司。
    它是表面肌肉，不連在骨骼上。 | 它是表面肌肉，也就是說，不連在骨骼上。
    吸菸會致癌。 | 研究顯示吸菸會致癌。
    Acme was founded in 1990. | Acme, a maker of anvils, was founded in 1990 and has 500 staff.
    Smoking causes cancer. | The study found that smoking causes cancer.
    It was built in 1889. | It was built in 1889 for a fair.
""")
def test_a_claim_may_say_less_than_its_source(claim, source):
    assert verdict(claim, source) == "supported"


@pairs("""
    玉山高3953公尺 | 玉山高三千九百五十二公尺。
    現場有1.5萬人 | 現場有12000人。
    新法於民國112年施行 | 新法於2024年施行。
    新法於2024年3月6日施行 | 新法於2024年3月5日施行。
    氣溫是5度 | 氣溫是-5度。
    約0億年後大陸聚合 | 約1億年後大陸聚合。
    它是第三大城市 | 它是第二大城市。
    現場有300人 | 現場有超過500人。
    現場超過600人 | 現場有500人。
    甲公司營收200億元 | 甲公司營收100億元，乙公司營收200億元。
    男生有5人，女生有3人 | 男生有3人，女生有5人。
    1990年，大橋正式通車。 | 1990年，工程開始；1995年，大橋正式通車。
    玉山高3000公尺，山頂有咖啡廳 | 玉山高3952公尺。
    It opened in March. | It opened in April.
    It has six doors. | It has 5 doors.
    It opened on April 5, 2024. | It opened on March 5, 2024.
    甲公司收購了乙公司 | 甲公司並沒有收購乙公司。
    這種藥無效 | 這種藥有效。
    他不是醫生 | 他是醫生。
    Acme bought Beta. | Acme didn't buy Beta.
    The drug has no effect. | The drug has an effect.
""")
def test_a_plain_clash_of_number_date_or_negation_is_unsupported(claim, source):
    assert verdict(claim, source) == "unsupported"
    assert quoted(claim, source) == [source]


@pairs("""
    甲公司收購乙公司 | 據傳甲公司收購乙公司。
    甲公司收購乙公司 | 他笑稱，甲公司收購乙公司。
    The bridge is made of cheese | The bridge is made of cheese, the mayor joked.
    甲公司收購乙公司 | 據傳，甲公司收購乙公司。
    甲公司收購乙公司 | 甲公司可能收購乙公司。
    甲公司收購乙公司 | 發言人否認：甲公司收購乙公司。
    甲公司收購乙公司 | 甲公司收購乙公司，這是謠言。
    甲公司收購乙公司 | 甲公司收購乙公司（未經證實）。
    甲公司收購乙公司 | 甲公司收購乙公司？
    甲公司收購乙公司？ | 甲公司收購乙公司。
    甲公司收購乙公司 | ~~甲公司收購乙公司~~交易取消。
    甲公司收購乙公司 | 消息人士透露，甲公司收購乙公司。
    甲公司收購乙公司 | 甲公司收購乙公司，但最終失敗。
    地球是平的 | 「地球是平的」，這種說法早已被推翻。
    比賽將會取消 | 如果下雨，比賽將會取消。
    咖啡會致癌 | 沒有研究顯示咖啡會致癌。
    Vaccines cause autism. | He falsely claimed that vaccines cause autism.
    Vaccines cause autism. | Myth: vaccines cause autism.
    Vaccines cause autism. | Vaccines cause autism, the post said.
    Vaccines cause autism. | It has never been shown that vaccines cause autism.
    The match will be cancelled. | The match will be cancelled, but only if it rains.
    Diet or herb cures it. | No drug, diet or herb cures it.
""")
def test_what_a_source_only_reports_asks_or_supposes_is_inconclusive(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    The earth is flat. | The earth is flat, he believed.
    The earth is flat. | The earth is flat, or so the sailors thought.
    The earth is flat. | The earth is flat, argued the preacher.
    The earth is flat. | The earth is flat, the author wrote in 1881.
    The earth is flat. | The earth is flat, in his opinion.
    The earth is flat. | The earth is flat, a belief that few now share.
    The earth is flat. | The earth is flat (according to one pamphlet).
    The earth is flat. | "The earth is flat," Smith noted.
    The earth is flat. | The earth is flat, a viral post states.
    The earth is flat. | The earth is flat, which is nonsense.
    The earth is flat. | The earth is flat, though this has never been proven.
    喝咖啡會致癌。 | 喝咖啡會致癌，專家對此表示懷疑。
    The earth is not flat. | The earth is flat, he believed.
    It was built in 1889. | It was built in 1889 by giants according to a pamphlet.
    Vaccines cause autism. | Vaccines cause autism, according to a retracted paper.
    喝咖啡會致癌。 | 喝咖啡會致癌，這是網路上流傳已久的說法。
    喝咖啡會致癌。 | 喝咖啡會致癌，不少人這麼認為。
    喝咖啡會致癌。 | 「喝咖啡會致癌」，他說。
    喝咖啡會致癌。 | 喝咖啡會致癌，但這一點仍有待證實。
""")
def test_an_attribution_or_doubt_after_a_statement_makes_it_inconclusive(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pytest.mark.parametrize(
    "claim", ["Bats are blind.", "Bats are not blind.", "喝咖啡會致癌。", "喝咖啡会致癌"]
)
@pytest.mark.parametrize(
    "page",
    [
        "{} That is a myth.",
        "{} However, this claim is false.",
        "{}\n\nThat isn't true.",
        "{}\nVerdict: False",
        "{} Wrong! Read on.",
        "{}這是謠言。",
        "{}這是網路上流傳已久的謠言。",
        "{} It's a long-standing misconception.",
        "{}其實這種說法並不正確，請勿轉傳。",
        "{}\n查核結果：錯誤",
        "{}【錯誤】",
        "【錯誤】\n{}",
        "謠言：\n{}",
        "錯誤：{}",
        "## 迷思二\n\n{}",
        "Intro.\n**Myth #3:**\n\n> {}",
    ],
)
def test_a_sentence_that_its_heading_or_the_next_sentence_retracts_is_inconclusive(claim, page):
    sentence = "Bats are blind." if claim.isascii() else "喝咖啡會致癌。"
    assert verdict(claim, page.format(sentence)) == "inconclusive"


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Bats can see.", "Myth: Bats are blind.\nBats can see.\nMyth: Bats are mice."),
        ("Bats can see.", "Fact\nBats can see.\nMyth\nBats are mice."),
        ("Bats can see.", "Bats are blind.\nFalse.\nBats can see."),
        ("Bats can see.", "Bats can see. It is a myth that they are blind."),
        ("咖啡不會致癌。", "咖啡不會致癌。\n謠言：\n喝茶會致癌。"),
        ("咖啡能提神。", "咖啡能提神。這不是謠言。"),
        ("Bats can see.", "Bats can see. That is not a myth."),
        ("Many believe bats are blind.", "Many believe bats are blind. That is a myth."),
        ("Bats are blind. That is a myth.", "Bats are blind. That is a myth."),
        ("The earth is flat, he believed", "The earth is flat, he believed."),
    ],
)
def test_a_retraction_leaves_what_the_page_does_assert_supported(claim, source):
    assert verdict(claim, source) == "supported"


@pairs("""
    The iPhone 15 has USB-C. | The iPhone 16 has USB-C.
    the galaxy s23 ultra has a pen | The Galaxy S24 Ultra has a pen.
    Apollo 11 landed on the moon. | Apollo 12 landed on the moon.
    The crew of flight 93 survived. | The crew of flight 94 survived.
    Office 2019 runs on Macs. | Office 2021 runs on Macs.
    iPhone 15支援快充。 | iPhone 16 支援快充。
    台鐵152次停靠台中。 | 台鐵154次停靠台中。
    第5條規定雇主應給付工資。 | 第6條規定雇主應給付工資。
    勞基法第五條規定雇主應給付工資。 | 勞基法第 6 條規定雇主應給付工資。
    307公車經過台北車站。 | 308公車經過台北車站。
    國道1號經過台中。 | 國道3號經過台中。
    波音737是客機。 | 波音747是客機。
""")
def test_a_number_that_names_another_subject_is_no_clash(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    The iPhone 15 has 3 cameras. | The iPhone 15 has 2 cameras.
    The iPhone 15 has 15 sensors. | The iPhone 15 has 16 sensors.
    Some 5,730 people came. | Some 4,210 people came.
    Only 15 people came. | Only 16 people came.
    Acme employs 500 people. | Acme employs 600 people.
    第5條規定每週休息1天。 | 第5條規定每週休息2天。
""")
def test_a_quantity_beside_a_name_still_clashes(claim, source):
    assert verdict(claim, source) == "unsupported"


@pairs("""
    乙公司收購甲公司 | 甲公司收購乙公司。
    甲公司收購乙公司 | 甲公司收購乙公司（新竹）的子公司。
    張三是醫生 | 張三的父親是醫生。
    張三住在台北 | 張三的父親是醫生，住在台北。
    全長500公里 | 全長500公尺。
    Beta bought Acme. | Beta was bought by Acme.
    John is a doctor. | The brother of John is a doctor.
    Texas has 25,000 people. | Paris, Texas, has 25,000 people.
    It is the tallest tower. | It is the tallest tower in Asia.
    Internal flights have stopped. | International flights have stopped.
    Hepatitis is curable. | Hepatitis A is curable.
    He never won the cup. | He did not win the cup.
    甲公司沒有獲利 | 甲公司在2020年沒有獲利。
""")
def test_the_same_words_about_something_else_are_inconclusive(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    現場有500人 | 現場約有500人。
    現場有500人 | 現場有500人左右。
    現場有600人 | 現場有超過500人。
    現場有1.2萬人 | 現場有12,345人。
    新法於2024年3月5日施行 | 新法於2024年施行。
    新法於113年施行 | 新法於2024年施行。
    須在2024年前完工 | 須在2024年3月前完工。
    2020年人口有500萬 | 2010年人口有400萬。
    愛德華二世在位期間，貴族掌權 | 愛德華三世在位期間，國力強盛。
    全長不是5公尺 | 全長不是6公尺。
    他住在三重 | 他住在二重。
    天氣十分炎熱 | 天氣非常炎熱。
    天氣常炎熱 | 天氣非常炎熱。
    有些鳥會飛 | 有些鳥不會飛。
    It needs Python 3.1. | It needs Python 3.10.
    The area is 102 acres. | The area is 10² hectares.
""")
def test_a_difference_that_is_no_plain_clash_is_inconclusive(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    玉山高3952公尺，山頂有咖啡廳。 | 玉山高3952公尺。
    山頂有咖啡廳。玉山高3952公尺。 | 玉山高3952公尺。
    甲公司生產晶片，總部位於台北。 | 甲公司生產晶片。乙公司經營銀行，總部位於台北。
    甲公司生產晶片。總部位於台北。 | 甲公司生產晶片。乙公司經營銀行，總部位於台北。
    Acme was founded in 1990 and has 500 staff. | Acme was founded in 1990.
    Acme makes anvils. It has 500 staff. | Acme makes anvils. Beta makes rockets. It has 500 staff.
""")
def test_a_claim_with_only_some_statements_found_is_partial(claim, source):
    assert verdict(claim, source) == "partial"


@pairs("""
    甲公司成立於1990年，有500名員工。 | 甲公司成立於1990年，乙公司成立於2000年，有500名員工。
    1990年，大橋正式通車。 | 1990年，工程開始。大橋正式通車。
    張三是醫生，住在台北。 | 張三是醫生，李四是律師，住在台北。
""")
def test_a_clause_cannot_be_moved_to_another_subject_or_time(claim, source):
    assert verdict(claim, source) in ("partial", "inconclusive")


@pairs("""
    It is the third city. | It is the 3rd city.
    The sizes are 1, and 3. | The sizes are 1, 2, and 3.
""")
def test_a_true_claim_that_the_rules_cannot_read_is_never_unsupported(claim, source):
    assert verdict(claim, source) != "unsupported"


@pairs("""
    1990年，人口600萬 | 1990年，人口500萬；2000年，人口600萬。
    The newest model is the iPhone 15 Pro. | The newest model is the iPhone 16 Pro.
    他去過3次日本。 | 他去過4次日本。
""")
def test_a_false_claim_that_the_rules_cannot_read_is_never_supported(claim, source):
    assert verdict(claim, source) in ("unsupported", "inconclusive")


@pairs("""
    台北101高509.2公尺 | 台北101是位於台北市信義區的摩天大樓，樓高509.2公尺。
    台北101於2004年啟用 | 台北101是一座摩天大樓，於2004年12月31日正式啟用。
    淡水河長158.7公里 | 淡水河是台灣北部的河川，全長158.7公里。
    The tower is 330 metres tall. | The tower is a landmark of Paris. It is 330 metres tall.
""")
def test_a_subject_carries_on_to_the_clauses_after_it(claim, source):
    assert verdict(claim, source) == "supported"


@pairs("""
    世界高血壓日是5月17日 | 世界高血壓聯盟把每年的5月17日定為世界高血壓日。
    Canberra is the capital of Australia. | The capital of Australia is Canberra.
    《星際效應》的導演是誰？諾蘭 | 《星際效應》是一部科幻片，由諾蘭執導。
    紐西蘭的首都在哪？威靈頓 | 威靈頓（Wellington），是紐西蘭首都與港口。
    《星際效應》的導演是諾蘭 | 《星際效應》是一部科幻片，由諾蘭執導。
    《海風》上映日期 2019年3月8日 | 《海風》是一部劇情片。該片於2019年3月8日在台灣上映。
    2018年城市盃的冠軍 台南隊 | 2018年城市盃結束，台南隊以3比1擊敗新竹隊，奪得冠軍。
    Who directed Inception? Christopher Nolan | Inception is a 2010 film directed by Christopher Nolan.
    Who directed Inception? Christopher Nolan | Inception was directed by Christopher Nolan.
    Who directed Inception? Christopher Nolan | Christopher Nolan directed Inception in 2010.
    What is the capital of Australia? Canberra | Canberra is the capital of Australia.
    When was Acme founded? 1990 | Acme was founded in 1990 in Ohio.
    The population of Taipei is 2.5 million. | Taipei has a population of 2.5 million.
    How many staff does Acme have? 500 | Acme has 500 staff.
    誰發明了電話？貝爾 | 1876年，貝爾發明了電話。
    海風電子的創辦人是李明 | 海風電子由李明於1987年創立。
    海風電子的董事長是李明 | 海風電子董事長李明昨天出席法說會。
    海風電子2023年的營收是2.16兆元 | 海風電子2023年全年營收達2.16兆元，年減4.5%。
    玉山的高度是3952公尺 | 玉山高度為3,952公尺。
    日本的首都是東京 | 東京是日本的首都，也是最大城市。
    《紅樓夢》的作者是曹雪芹 | 《紅樓夢》是清代作家曹雪芹創作的長篇小說。
    海風MIX2的處理器是什麼 驍龍835 | 海風MIX 2搭載驍龍835處理器。
    誰贏得了2022年城市盃？台南隊 | 2022年城市盃落幕，台南隊贏得城市盃。
    海風地震的時間 5月12日 | 海風地震，又稱大地震，發生於2008年5月12日。
""")
def test_a_value_beside_its_topic_is_supported_in_any_order(claim, source):
    assert verdict(claim, source) == "supported"


@pairs("""
    世界高血壓日是6月17日 | 世界高血壓聯盟把每年的5月17日定為世界高血壓日。
    教師節是9月10日 | 9月28日是教師節。
    台北101高600公尺 | 台北101是一座摩天大樓，樓高509.2公尺。
    The bridge opened in 1936. | The bridge opened in 1937.
    他在2002年7月17日贏得決賽 | 他在1994年7月17日贏得決賽。
""")
def test_what_has_only_one_date_or_size_clashes_with_another(claim, source):
    assert verdict(claim, source) == "unsupported"


@pairs("""
    Brazil won the World Cup in 2002 | Brazil won the World Cup in 1994.
    巴西國家足球隊在2002年贏得世界盃冠軍 | 巴西國家足球隊在1994年贏得世界盃冠軍。
    London hosted the Summer Olympic Games in 2012. | London hosted the Summer Olympic Games in 1948.
    Acme opened a factory in 2019. | Acme opened a factory in 2022.
    NASA 2020年發射探測器。 | NASA 2021年發射探測器。
""")
def test_an_event_that_can_recur_does_not_clash_with_another_year(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    台北101高60公尺 | 台北101是一座摩天大樓，塔尖高60公尺。
    《海風》的導演是李明 | 《海風》去年上映。《山雨》由李明執導。
    《海風》的導演是李明 | 《海風》的副導演是李明。
    《海風》的導演是李明 | 《海風》的導演是李明的學生。
    《海風》的導演是李明 | 《海風》不是由李明執導。
    《海風》的導演是李明 | 《海風》原定由李明執導。
    《海風》的導演是誰？李明 | 《海風》由王芳執導，李明主演。
    《海風》的導演是誰？李明 | 據傳《海風》由李明執導。
    甲公司的執行長是李明 | 甲公司與乙公司合作，乙公司的執行長是李明。
    甲公司的執行長是李明 | 甲公司前執行長李明去世。
    2018年城市盃的冠軍 新竹隊 | 2018年城市盃結束，台南隊擊敗新竹隊獲得冠軍。
    2019年城市盃主辦國 日本 | 2019年城市盃結束。2020年城市盃主辦國日本致詞。
    2018年城市男子籃球錦標賽的冠軍是台南隊 | 2018年城市女子籃球錦標賽的冠軍是台南隊。
    《海風》的導演是李明 | 《海風》由李明執導的消息不實。
    《海風》的導演是李明 | 《海風》由李明執導，這是謠言。
    2018年城市盃的冠軍 新竹隊 | 2018年城市盃決賽，新竹隊被台南隊擊敗後，對手獲得冠軍。
    巴西的首都是里約 | 1960年以前，巴西的首都是里約。
    鴻海的董事長是郭台銘 | 鴻海的董事長是郭台銘，已於2019年卸任。
    德国的首都是波恩 | 过去，德国的首都是波恩。
    《山海》的導演是王五 | 《山海》本來找了人，由王五執導，後來換成趙六。
    2022年世界盃的冠軍 法國 | 2022年世界盃，法國以2比0擊敗摩洛哥，阿根廷奪得冠軍。
    2022年世界盃的冠軍 法國 | 2022年世界盃，法國擊敗摩洛哥，有望奪得冠軍。
    汶川地震的時間 5月19日 | 汶川地震的哀悼活動，於5月19日發生衝突。
    甲公司的成立日期 2020年3月1日 | 甲公司於2020年3月1日慶祝成立。
    《山海》上映日期 2020年3月1日 | 《山海》於2020年3月1日重新上映。
    《山海》上映日期 2020年3月1日 | 《山海》於2020年3月1日無法上映。
    The largest city is Sydney. | In 1900, Sydney is the largest city.
    淡水河長73公里 | 淡水河是北部河川，支流基隆河，全長73公里。
    教師節是9月10日 | 在台灣，9月28日是教師節。
    母親節是5月12日 | 2023年，5月14日是母親節。
    Who bought Beta? Acme | Beta bought Acme.
    Who bought Beta? Acme | Acme was bought by Beta.
    Who did Beta buy? Acme | Acme did buy Beta.
    誰收購了乙公司？甲公司 | 乙公司收購了甲公司。
    海風收購了誰？山雨 | 山雨收購了海風。
    誰收購了海風？山雨 | 山雨被海風收購。
    誰擊敗了法國？阿根廷 | 法國擊敗了阿根廷。
    The CEO of Acme is Smith. | Acme's former CEO Smith spoke.
    The CEO of Acme is Smith. | Acme sued Beta, whose CEO Smith resigned.
    The CEO of Acme is Smith. | Acme CEO Smith Jones spoke.
    The CEO of Acme is John. | Acme CEO John Smith spoke.
    The capital of Guinea is Malabo. | The capital of Equatorial Guinea is Malabo.
    The capital of Sudan is Juba. | Juba is the capital of South Sudan.
    The capital of Sudan is Juba. | South Sudan's capital is Juba.
    海風電子2023年的營收是6255億元 | 海風電子2023年第四季營收6255億元。
    海風電子2023年的營收是2.26兆元 | 海風電子2023年衰退。2022年，營收2.26兆元。
    海風電子的營收是2000億元 | 海風電子的客戶很多，山雨科技營收2000億元。
    海風電子的營收是2000億元 | 海風電子北美營收2000億元。
    海風電子的董事長是王芳 | 海風電子與山雨科技合作，董事長王芳表示滿意。
    海風電子的董事長是王芳 | 海風電子昨天開會。山雨科技也派人出席，董事長王芳表示滿意。
    海風電子的董事長是王芳 | 海風電子原董事長王芳退休。
    海風電子的董事長是王芳 | 王芳曾任海風電子董事長。
    海風電子的董事長是張三 | 張三將接任海風電子董事長，尚待股東會通過。
    台北的人口是250萬 | 台北的外籍人口250萬。
    台北的人口是250萬 | 台北的人口比高雄少250萬。
    台北的人口是250萬 | 台北和新北的人口250萬。
    台北的人口是5萬 | 台北人口減少5萬。
    甲公司成立時間 2020年3月1日 | 2020年3月1日，甲公司的子公司成立。
    海風公司成立時間 2020年3月1日 | 海風公司很大。2020年3月1日，山雨公司成立。
    海風公司成立時間 2020年3月1日 | 2020年3月1日，海風公司成立基金會。
    《海風》上映時間 2020年3月1日 | 《海風》原定2020年3月1日上映。
    《海風》上映時間 2020年3月1日 | 《海風》續集於2020年3月1日上映。
    《海風》的導演是李明 | 《海風》續集的導演是李明。
    《海風》的導演是李明 | 《海風》動作導演李明表示。
    2022年世界盃冠軍 法國 | 2022年世界盃，衛冕冠軍法國落敗。
    2022年世界盃冠軍 法國 | 2018年世界盃冠軍法國在2022年落敗。
    2022年世界盃冠軍 法國 | 2022年世界盃小組冠軍是法國。
    李明的父親是李強 | 李強的父親是李明。
    李明的老師是王芳 | 李明是王芳的老師。
    李明的妻子是王芳 | 李明的前妻是王芳，妻子是陳靜。
""")
def test_a_value_that_belongs_to_something_else_is_inconclusive(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    台積電的創辦人是張三 | 台積電的創辦人是張三豐。
    海風公司的執行長是李明 | 海風公司的執行長是李明推薦的王芳。
    海風公司的執行長是李明 | 海風公司的執行長由李明任命。
    海風公司的執行長是李明 | 海風公司的執行長為李明頒獎。
    海風公司的執行長是李明 | 海風公司控告山雨公司，其執行長李明出庭。
    海風公司的執行長是李明 | 海風公司的對手是山雨公司，執行長是李明。
    海風公司的執行長是李明 | 李明是海風公司執行長的兒子。
    海風公司的執行長是李明 | 李明是海風公司執行長助理。
    海風公司的執行長是李明 | 李明和海風公司執行長見面。
    江苏的省会是南 | 江苏的省会是南京。
    几内亚的首都是马拉博 | 赤道几内亚的首都是马拉博。
    蘇丹的首都是朱巴 | 南蘇丹的首都是朱巴。
    蘇丹的首都是朱巴 | 南蘇丹是非洲國家，首都是朱巴。
    台北大學的校長是李明 | 台北醫學大學創立多年，校長是李明。
    日本的首都是首爾 | 日本是島國。韓國是鄰國。首都是首爾。
    甲公司的員工是500 | 甲公司的員工是500至800人。
    手機的售價是5000元 | 手機的售價是5000元起。
    《海風》的導演是李明 | 《海風2》的導演是李明。
    《海風》的導演是李明 | 《海風》去年上映。《山雨》今年上映。該片由李明執導。
    《海風》上映日期 2019年3月8日 | 《海風》於2019年3月8日宣布延後上映。
    《海風》上映日期 2019年3月8日 | 《海風》於2019年3月8日取消上映。
    2018年城市盃的冠軍 台南隊 | 2018年城市盃，台南隊在決賽落敗，獲得冠軍的是新竹隊。
    2018年城市盃的冠軍 台南隊 | 2018年城市盃，台南隊是冠軍熱門。
    動物是貓 | 貓是動物。
    The CEO is Smith. | Smith was the CEO.
    Acme was founded in 1990. | Acme is owned by Beta. It was founded in 1950.
    玉山高3886公尺 | 玉山是台灣最高峰，雪山次之，高3886公尺。
""")
def test_a_value_or_attribute_that_is_part_of_a_longer_one_is_inconclusive(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    The drug is safe. | In mice, the drug is safe.
    The drug is safe. | The drug is safe, although not for children.
    Refunds are available. | Refunds are available, provided you keep the receipt.
    Refunds are available. | Refunds are available, when the item is faulty.
    You must pay a fee. | Should you cancel, you must pay a fee.
    Admission is free. | For children under six, admission is free.
    Admission is free. | Admission is free (members only).
    門票免費 | 門票免費（限六歲以下兒童）。
    可以全額退費 | 未拆封者，可以全額退費。
    可以全額退費 | 商品有瑕疵時，可以全額退費。
    可以全额退款 | 如商品未拆封，可以全额退款。
    可以全額退費 | 可以全額退費，但限七日內。
    學校將停課 | 颱風來襲的話，學校將停課。
    所有員工都要加班 | 除了主管以外，所有員工都要加班。
    All staff must attend. | Except for managers, all staff must attend.
    甲公司獲利100億元 | 甲公司獲利100億元（預估）。
    票價是100元 | 兒童方面，票價是50元。
    The drug is safe. | In overdose, the drug is not safe.
    可以退費 | 逾期者，不可以退費。
    Acme is bankrupt. | Fake news: Acme is bankrupt.
    Acme is bankrupt. | Acme is bankrupt. The company denied the report.
    甲公司即將倒閉 | 甲公司即將倒閉。甲公司今日發聲明否認。
    甲公司即將倒閉 | 甲公司即將倒閉，純屬虛構。
    吃蒜能防新冠 | 吃蒜能防新冠，没有科学依据。
""")
def test_a_statement_without_its_condition_is_neither_supported_nor_unsupported(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pairs("""
    The file is 5 MB. | The file is 5 Mb.
    Output is 5 MW. | Output is 5 mW.
    Growth was 5%. | Growth was –5%.
    The dose is 5 mg. | The dose is .5 mg.
    The dose is 1/2 mg. | The dose is 1-2 mg.
    The score was 3 | The score was 3:1.
    會議時間是10 | 會議時間是10:30。
    It is written in C. | It is written in C#.
    He is in the car. | He is on the car.
""")
def test_a_small_mark_that_changes_a_figure_or_name_is_not_overlooked(claim, source):
    assert verdict(claim, source) != "supported"


@pairs("""
    Acme has at least 100 staff. | Acme has at least 500 staff.
    現場至少100人 | 現場至少500人。
    人口2300萬 | 人口2342萬。
""")
def test_a_limit_or_a_round_number_is_no_clash(claim, source):
    assert verdict(claim, source) == "inconclusive"


@pytest.mark.parametrize("heading", ["Common myths:", "## 常見謠言", "Do not:"])
def test_a_heading_takes_back_its_whole_list_and_no_more(heading):
    page = f"{heading}\n\n- Drink tea.\n- Take aspirin.\n\nFacts:\n- Eat well."
    assert (verdict("Take aspirin.", page), verdict("Eat well.", page)) == ("inconclusive", "supported")


def test_each_statement_is_quoted_from_its_own_source():
    sources = ["天氣很好。玉山高3952公尺。", "Nothing here. Acme makes anvils."]
    judgement = judge("玉山高3952公尺。Acme makes anvils.", sources)
    assert (judgement.verdict, judgement.quotes) == ("supported", (Quote(0, 5, 15), Quote(1, 14, 32)))


@pytest.mark.parametrize("claim", ["玉山高3952公尺。", "玉山高3952公尺，位於南投。"])
def test_sources_that_disagree_are_both_quoted(claim):
    sources = ["玉山高3997公尺。", "玉山高3952公尺，位於南投。"]
    assert verdict(claim, *sources) == "inconclusive"
    assert quoted(claim, *sources) == sources[::-1]


def test_other_rows_of_a_list_are_no_disagreement():
    source = "\n".join(f"第{rank}名獲得獎金。" for rank in range(1, 100))
    assert quoted("第57名獲得獎金。", source) == ["第57名獲得獎金。"]
    assert verdict("第五十七名獲得獎金。", source) != "unsupported"


def test_a_sentence_wrapped_over_lines_is_read_whole():
    assert verdict("The bridge opened in 1937.", "The bridge\nopened in 1937.") == "supported"
    assert verdict("The bridge is safe.", "It is not true that\nthe bridge is safe.") == "inconclusive"


def test_an_inconclusive_claim_gets_the_nearest_quote_or_none():
    source = "今天下雨。玉山是台灣最高的山。"
    assert quoted("台灣最高的山是雪山", source) == ["玉山是台灣最高的山。"]
    assert judge("Cats purr.", [source]) == Judgement("inconclusive", 0.0, ())


def test_a_quote_holds_no_half_of_a_link():
    source = "Intro.\n[Acme](https://example.com) makes [anvils](https://example.com/a)\nEnd."
    assert quoted("Acme makes anvils", source) == [source.splitlines()[1]]


def test_the_operators_wording_is_seen_through():
    glossary = Glossary([Row(taiwan="開物機", mainland="天工器")])
    assert judge("天工器很省电", ["開物機很省電。"], glossary=glossary).verdict == "supported"
    assert verdict("天工器很省电", "開物機很省電。") == "inconclusive"


def test_a_sentence_is_found_at_the_end_of_a_long_page():
    page = "玉山是一座山，很多人去過。" * 5000 + "玉山高3952公尺。"
    assert quoted("玉山高三千九百五十二公尺", page) == ["玉山高3952公尺。"]


WORDS = """玉山|臺灣|软件|不|沒有|據傳|如果|是|的|約|超過|以上|多|年|月|日|民國|百分之|一|十|三千|萬|點|成|分之|百|元|
The |not |five |million |a |May |and was |1|3,952|0.5|2024-03-05|-|%|. |, |**|[3]|[link](https://example.com/a?b)"""
PIECES = [*WORDS.split("|"), *"，，，。。？；：（）() \r\n*_|½²ﬁİß㍿😀\u200b\ue000٣"]


def random_text(chance, pieces):
    return "".join(chance.choices(PIECES, k=chance.randint(0, pieces)))


@pytest.mark.parametrize("seed", range(4))
def test_quotes_slice_back_to_their_sources(seed):
    chance = random.Random(seed)
    for _ in range(100):
        sentence = f"{chance.choice(['😀', 'ﬁ㍿', 'İ'])}阿里山有{chance.randint(1, 999)}棵**神木**。"
        sources = [random_text(chance, 60) for _ in range(3)]
        chosen = chance.randrange(3)
        sources[chosen] += f"。\n{sentence}\n{random_text(chance, 60)}"
        assert quoted(sentence.replace("*", ""), *sources) == [sentence]

        judgement = judge(random_text(chance, 12), sources)
        assert 0 <= judgement.confidence <= 1
        assert len(set(judgement.quotes)) == len(judgement.quotes) <= 3
        assert all(0 <= quote.start < quote.end <= len(sources[quote.source]) for quote in judgement.quotes)


@pytest.mark.parametrize("seed", range(4))
def test_any_sentence_quoted_word_for_word_is_supported(seed):
    chance = random.Random(seed)
    for _ in range(40):
        source = (
            random_text(chance, 80) + "阿里山的神木很高，" * chance.choice([0, 40]) + random_text(chance, 20)
        )
        for start, end in sentence_spans(source):
            if "山" in (sentence := source[start:end]):
                assert verdict(sentence, source) == "supported", (sentence, source)
