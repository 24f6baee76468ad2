import random

import pytest

from search.planning.parts import labels_of, parts_of


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("台北和高雄的人口各是多少", "台北的人口是多少|高雄的人口是多少"),
        ("台北、台中與高雄的面積", "台北的面積|台中的面積|高雄的面積"),
        ("香港同澳門嘅人口分別係幾多", "香港嘅人口係幾多|澳門嘅人口係幾多"),
        ("台積電2023與2024年營收分別是多少？", "台積電2023年營收是多少？|台積電2024年營收是多少？"),
        ("比亚迪7月和8月的销量", "比亚迪7月的销量|比亚迪8月的销量"),
        ("小米13和14的价格", "小米13的价格|小米14的价格"),
        ("玉山的高度和位置", "玉山的高度|玉山的位置"),
        ("台北的人口和高雄的面積", "台北的人口|高雄的面積"),
        ("台北和高雄的人口和面積", "台北的人口|高雄的人口|台北的面積|高雄的面積"),
        ("婚假跟喪假有幾天？", "婚假有幾天？|喪假有幾天？"),
        ("2021年东京奥运会和北京冬奥会的吉祥物", "2021年东京奥运会的吉祥物|2021年北京冬奥会的吉祥物"),
        ("诺贝尔物理学奖和化学奖获得者", "诺贝尔物理学奖获得者|诺贝尔化学奖获得者"),
        ("金馬獎最佳男女主角", "金馬獎最佳男主角|金馬獎最佳女主角"),
        ("金马奖最佳影片和最佳导演", "金马奖最佳影片|金马奖最佳导演"),
        ("《紅與黑》和《戰爭與和平》的作者", "《紅與黑》的作者|《戰爭與和平》的作者"),
        ("iPhone 15和iPhone 15 Pro的價格", "iPhone 15的價格|iPhone 15 Pro的價格"),
        ("台積電是誰創辦的？總部在哪裡？", "台積電是誰創辦的|台積電 總部在哪裡"),
        ("誰是鴻海的創辦人？他幾歲？", "誰是鴻海的創辦人|鴻海的創辦人幾歲"),
        ("台北有多少人？日本首相是誰？請附來源", "台北有多少人|日本首相是誰"),
        ("台北人口多少？高雄呢？", "台北人口多少|高雄人口多少"),
        ("长江有多长，黄河有多长", "长江有多长|黄河有多长"),
        ("華為P60的發布時間及售價", "華為P60的發布時間|華為P60的售價"),
        ("車展的舉辦時間和地點", "車展的舉辦時間|車展的舉辦地點"),
        ("亞運有多少個大項，多少個小項", "亞運有多少個大項|亞運有多少個小項"),
        ("When and where was Curie born?", "When was Curie born|where was Curie born"),
        ("故宮幾點開門？火星的直徑是多少？", "故宮幾點開門|火星的直徑是多少"),
        ("梵文是什麼？2022年溫網男單冠軍是誰？", "梵文是什麼|2022年溫網男單冠軍是誰"),
        ("Python vs. Rust performance", "Python performance|Rust performance"),
        ("population of Paris, Rome and Oslo", "population of Paris|population of Rome|population of Oslo"),
        ("Apple revenue in 2022 and 2023", "Apple revenue in 2022|Apple revenue in 2023"),
        ("iPhone 15 price and release date", "iPhone 15 price|iPhone 15 release date"),
        ("annual leave and sick leave policy", "annual leave policy|sick leave policy"),
        ("Who founded Nokia? Where is it based?", "Who founded Nokia|Where is Nokia based"),
        ("How often is the ferry? Where does it stop?", "How often is the ferry|Where does ferry stop"),
        (
            "What is the area of Peru and what is its capital?",
            "What is the area of Peru|what is Peru's capital",
        ),
    ],
)
def test_a_question_is_split_into_parts_that_stand_alone(question, parts):
    assert parts_of(question) == parts.split("|")


@pytest.mark.parametrize(
    "question",
    [
        *(
            "中華人民共和國的首都",
            "和平東路怎麼走",
            "中和的房價",
            "昭和時代有多長",
            "呼和浩特的人口",
            "碳中和是什麼",
        ),
        *(
            "戰爭與和平的作者是誰",
            "老人與海的作者",
            "「鹽和胡椒」的導演",
            "食物及衞生局局長是誰",
            "人工智慧與未來",
        ),
        *(
            "台灣和日本的關係",
            "誰是宙斯和赫拉的兒子",
            "病假和事假有什麼分別",
            "咖啡和茶哪個好",
            "台北和高雄的距離",
        ),
        *(
            "如何與同事相處",
            "怎麼跟老闆談加薪",
            "男女比例是多少",
            "阿根廷vs法国比分",
            "哪一國佔領了甲島和乙島的港口",
        ),
        *("我想請假，要怎麼申請？", "在哪一年，普魯士成為王國？", "哪個縣有7,072億元的收入?"),
        *("Johnson and Johnson revenue", "Who wrote Pride and Prejudice?", '"Guns and Roses" founder'),
        *("difference between TCP and UDP", "how to install and configure nginx", "https://a.tw/x?a=1,b"),
        "Centers for Disease Control and Prevention director",
    ],
)
def test_a_name_or_a_relation_is_not_split(question):
    assert parts_of(question) == []


@pytest.mark.parametrize(
    ("parts", "labels"),
    [
        (["台北的人口是多少", "高雄的人口是多少"], ["台北", "高雄"]),
        (["Apple revenue in 2022", "Apple revenue in 2023"], ["2022", "2023"]),
        (["tea price", "green tea price"], ["tea price", "green tea price"]),
    ],
)
def test_a_label_is_what_tells_a_part_from_the_others(parts, labels):
    assert labels_of(parts) == labels


def test_any_text_gives_no_parts_or_several():
    pieces = "和 與 、 , ， ? ？ ; 的 是 誰 多少 呢 各 分別 他 台北 人口 男女單 2024 年 《 》"
    pieces += " \" and vs . what about it 's İ ﬁ ㍿ 𠀀 \0"
    chance, split = random.Random(1), 0
    for _text in range(4000):
        words = chance.choices(pieces.split(" "), k=chance.randint(1, 9))
        if parts := parts_of(chance.choice(["", " "]).join(words)):
            split += 1
            assert len(parts) == len(labels_of(parts)) > 1
            assert all(any(map(str.isalnum, part)) for part in parts), words
    assert split > 20
